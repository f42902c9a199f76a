"""Stages that follow one another, each with the same rows and the same identifiers."""

from collections.abc import Mapping, Sequence

from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Lookup, Names, Stages, everything, select


class Chain:
    """`stage` is the latest one. An expression given to a method reads that stage."""

    def __init__(self, stages: Stages, stage: str) -> None:
        self.stages, self.dialect, self.stage = stages, stages.dialect, stage
        self.names = Names(self.dialect)
        self.keeps_all = False
        """While this is set, `replace` drops no column."""
        self._carried: list[Sql] = []

    def carry(self, value: Sql, name: str) -> Sql:
        """Keep a value in every later stage. Returns its column there."""
        self._carried.append(named(value, self.names.fresh(name)))
        return column(self._carried[-1].alias_or_name)

    def replace(
        self,
        name: str,
        comment: str,
        values: Mapping[str, Sql],
        readings: Mapping[str, str] | None = None,
        as_named: Mapping[str, Sql] | None = None,
    ) -> dict[str, Sql]:
        """Add a stage that has only the carried columns and the `values`. Returns the columns of those.

        It also has the values in `as_named`, under names that the caller has taken from `names`.
        """
        listed = self._listed(values, readings or {})
        others = [named(value, alias) for alias, value in (as_named or {}).items()]
        items = [*self._carried, *listed.values(), *others]
        if self.keeps_all:
            items = [everything(), *(item for item in items if item.alias)]
        body = select(items or [self.dialect.fill("1 AS one")], self.stage)
        self._carried = [column(item.alias_or_name) for item in self._carried]
        self.stage = self.stages.add(name, comment, body)
        return {wanted: column(item.alias_or_name) for wanted, item in listed.items()}

    def extend(self, name: str, comment: str, values: Mapping[str, Sql]) -> dict[str, Sql]:
        """Add a stage that has the `values` beside every earlier column. Returns the new columns."""
        listed = {wanted: named(value, self.names.fresh(wanted)) for wanted, value in values.items()}
        if listed:
            self.stage = self.stages.add(name, comment, select([everything(), *listed.values()], self.stage))
        return {wanted: column(item.alias_or_name) for wanted, item in listed.items()}

    def keep_rows(self, name: str, condition: Sql) -> None:
        self.stage = self.stages.add(name, "", select([everything()], self.stage, [condition]))

    def join(self, name: str, comment: str, lookups: Sequence[Lookup]) -> None:
        self.stage = self.stages.joined(self.stage, name, comment, lookups)

    def _listed(self, values: Mapping[str, Sql], readings: Mapping[str, str]) -> dict[str, Sql]:
        comments = {name: reading for name, reading in readings.items() if reading != name}
        return {
            name: named(value, self.names[name], comments.get(name, "")) for name, value in values.items()
        }

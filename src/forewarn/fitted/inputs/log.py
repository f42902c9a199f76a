"""How a model reads a log, and makes its features."""

from collections.abc import Collection

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from forewarn.columns.tables import TableColumn
from forewarn.features.attributes import Attributes, AttributeSchema
from forewarn.features.compute import feature_columns
from forewarn.features.measures import Feature
from forewarn.fitted.inputs.usual import Usual
from forewarn.io.sources import FileOptions
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import LogSchema
from forewarn.outcomes.definitions import Target
from forewarn.outcomes.horizons import INTERVAL
from forewarn.subscriptions.contracts import Contracts
from forewarn.subscriptions.schema import CLOCKS, SubscriptionSchema


class LogInputs(Struct, frozen=True, tag="log"):
    options: FileOptions
    schema: LogSchema
    target: Target
    features: tuple[Feature, ...]
    levels: dict[str, tuple[str, ...]]
    """For each text column, the sorted levels that its latest and commonest values are places in."""
    attributes: AttributeSchema | None
    start: int
    end: int
    """The ends of the training log."""
    recent_rates: dict[str, float]
    """Events per day of each type, towards that end."""
    usual: Usual = Usual()
    subscriptions: SubscriptionSchema | None = None
    intervals: tuple[float, ...] = ()
    """With several horizons, the value of the column `INTERVAL` for each."""

    def using(self, names: Collection[str]) -> list[Feature]:
        wanted = set(names)
        return [feature for feature in self.features if feature.name in wanted]

    def trimmed(self, names: Collection[str]) -> "LogInputs":
        features = tuple(self.using(names))
        levels = {f.column: self.levels[f.column] for f in features if f.is_level and f.column}
        attributes = self.attributes and replace(self.attributes, columns=tuple(self.attributes_in(names)))
        return replace(self, features=features, levels=levels, attributes=attributes)

    def attributes_in(self, names: Collection[str]) -> list[TableColumn]:
        return [
            column for column in (self.attributes.columns if self.attributes else ()) if column.name in names
        ]

    def side_columns(self, names: Collection[str]) -> list[TableColumn]:
        """The attributes from the customer table and from the subscriptions."""
        own = self.subscriptions.columns if self.subscriptions else ()
        return [*self.attributes_in(names), *(column for column in own if column.name in names)]

    def schema_for(self, names: Collection[str]) -> LogSchema:
        """Only the columns that these features read."""
        used, schema = {self.target.column, *(feature.column for feature in self.using(names))}, self.schema
        values, texts = (
            tuple(name for name in kind if name in used) for kind in (schema.values, schema.texts)
        )
        return replace(
            schema, values=values, texts=texts, order=schema.order if schema.order in used else None
        )

    def base(
        self,
        history: History,
        snapshots: Snapshots,
        names: Collection[str],
        attributes: Attributes | None,
        contracts: Contracts | None = None,
    ) -> dict[str, np.ndarray]:
        """The base columns for the first horizon."""
        features = self.using(names)
        own = contracts.at(history.keys(snapshots), snapshots.cutoffs) if contracts else {}
        columns = own | feature_columns(history, snapshots, features, own)
        for feature in features:
            if feature.is_level and feature.column:
                known = self.levels[feature.column]
                present = pl.Series(history.log.text(feature.column)[1], dtype=pl.String)
                places = present.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64).fill_null(-1)
                codes = np.nan_to_num(columns[feature.name], nan=-1).astype(int)
                columns[feature.name] = np.append(places.to_numpy(), np.nan)[codes]
        columns |= attributes.at(history.keys(snapshots), snapshots.cutoffs) if attributes else {}
        return columns | ({INTERVAL: np.full(len(snapshots), self.intervals[0])} if self.intervals else {})

    def changes(
        self, history: History, snapshots: Snapshots, contracts: Contracts | None
    ) -> list[dict[str, np.ndarray]]:
        """For each further horizon, the base columns that differ from the first's."""
        return [
            clocks_ahead(contracts, history, snapshots, start) | {INTERVAL: np.full(len(snapshots), value)}
            for (start, _), value in zip(self.target.intervals[1:], self.intervals[1:])
        ]


def clocks_ahead(
    contracts: Contracts | None, history: History, snapshots: Snapshots, ahead: int
) -> dict[str, np.ndarray]:
    """Tenure and the days to renewal are known in advance, so an interval sees them as of its own start."""
    if contracts is None:
        return {}
    columns = contracts.at(history.keys(snapshots), snapshots.cutoffs, ahead)
    return {name: columns[name] for name in map(contracts.schema.feature, CLOCKS)}

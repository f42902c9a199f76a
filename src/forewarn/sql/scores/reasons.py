"""Each customer's reasons, chosen and worded as `Reasons` does it."""

from collections.abc import Mapping

from sqlglot import exp

from forewarn.scoring.reasons.choosing import LEAST_CONTRIBUTION, Reasons
from forewarn.scoring.reasons.phrases import Figure, Phrase
from forewarn.scoring.reasons.wording import levels_of
from forewarn.sql.scores.effects import effect
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Sql, total


def reason_columns(
    chain: Chain, reasons: Reasons, values: Mapping[str, Sql], effects: Mapping[str, Sql]
) -> dict[str, Sql]:
    """`values` and `effects` are each column's value and contribution in the chain's latest stage."""
    dialect, fill, teller = chain.dialect, chain.dialect.fill, _Teller(chain, reasons, values)
    claims = {}
    for name in effects:
        allowed = effect(dialect, signs, values[name]) if (signs := reasons.warning_signs.get(name)) else 1
        claims[name] = fill(
            "x * y * allowed", effects[name], y=float(reasons.plainness[name]), allowed=allowed
        )
    claims = dict(
        zip(claims, chain.extend("claims", "", {f"{n} claim": c for n, c in claims.items()}).values())
    )
    strongest = {f"{t.name} claim": dialect.greatest([claims[n] for n in t.columns]) for t in reasons.topics}
    best = chain.extend(
        "strongest", "The column with the strongest claim tells its topic", strongest
    ).values()
    weights, texts = {}, {}
    for topic, claim in zip(reasons.topics, best):
        whole = total([effects[name] for name in topic.columns])
        weight = fill(
            "CASE WHEN y > 0 AND x > floor THEN x ELSE 0 END", whole, y=claim, floor=LEAST_CONTRIBUTION
        )
        weights[f"{topic.name} weight"] = weight
        tellers = [exp.If(this=claims[name].eq(claim), true=teller.told(name)) for name in topic.columns]
        texts[f"{topic.name} told"] = exp.Case(ifs=tellers)
    topics = list(chain.extend("topics", "Each topic's weight, and its words", weights | texts).values())
    return _leading(chain, topics[: len(weights)], topics[len(weights) :], reasons.count)


def _leading(chain: Chain, weights: list[Sql], texts: list[Sql], count: int) -> dict[str, Sql]:
    """Each round tells the heaviest topic whose words are new, and the earlier one of a tie."""
    dialect, fill, told = chain.dialect, chain.dialect.fill, list[Sql]()
    found = {f"reason_{number}": fill("NULLIF('', '')") for number in range(1, count + 1)}
    for title in list(found)[: len(weights)]:
        left = [
            fill("CASE WHEN taken THEN 0 ELSE x END", weight, taken=dialect.among(text, told))
            for weight, text in zip(weights, texts)
        ]
        (most,) = chain.extend("heaviest", "", {"heaviest": dialect.greatest(left)}).values()
        tests = [exp.If(this=weight.eq(most), true=text.copy()) for weight, text in zip(left, texts)]
        pick = fill("CASE WHEN x > 0 THEN y END", most, y=exp.Case(ifs=tests))
        told += chain.extend("picked", "", {"picked": pick}).values()
        found[title] = told[-1].copy()
    return found


class _Teller:
    def __init__(self, chain: Chain, reasons: Reasons, values: Mapping[str, Sql]) -> None:
        self.dialect, self.fill, self.values = chain.dialect, chain.dialect.fill, values
        self.wordings, self.levels = reasons.wordings, levels_of(reasons.model.inputs, values)
        self.features = {feature.name for feature in getattr(reasons.model.inputs, "features", ())}

    def told(self, name: str) -> Sql:
        first, *others = (
            exp.Coalesce(
                this=self._phrase(wording[0]), expressions=[*map(self._phrase, wording[1:]), exp.null()]
            )
            for wording in self.wordings[name]
        )
        return self._joined([first, *(part for other in others for part in (" and ", other))])

    def _phrase(self, phrase: Phrase) -> Sql:
        """It is null where the phrase does not apply, as text joined to a null is."""
        text = self._joined([part if isinstance(part, str) else self._figure(part) for part in phrase.parts])
        for pair in phrase.below:
            lesser, greater = (self.values[side] if isinstance(side, str) else float(side) for side in pair)
            text = self.fill("CASE WHEN x < y THEN told END", lesser, y=greater, told=text)
        return text

    def _joined(self, parts: list[Sql | str]) -> Sql:
        text = self.dialect.value(parts[0])
        for part in parts[1:]:
            text = self.fill("x || y", text, y=part)
        return text

    def _figure(self, figure: Figure) -> Sql:
        dialect, fill, value = self.dialect, self.fill, self.values[figure.column]
        if figure.column in self.levels:
            return self._level(figure, value)
        if figure.levels:
            texts = [exp.If(this=dialect.value(key), true=dialect.value(text)) for key, text in figure.levels]
            return exp.Case(this=value.copy(), ifs=texts)
        if figure.date:
            return dialect.form("date text", value)
        unit, scaled = 10**figure.decimals, fill("x * y", value, y=float(figure.scale))
        units = fill("FLOOR(ABS(x) * y + 0.5)", scaled, y=float(unit))
        units = dialect.form("whole", fill("CASE WHEN x > 1e18 THEN 1e18 ELSE x END", units))
        text = dialect.form(
            "text", dialect.form("whole", fill("(x - x % y) / y", units, y=unit)) if unit > 1 else units
        )
        if unit > 1:
            fraction = dialect.form("without zeros", dialect.form("text", fill("x % y + y", units, y=unit)))
            text = fill("x || COALESCE('.' || NULLIF(SUBSTR(y, 2), ''), '')", text, y=fraction)
        return fill("CASE WHEN x <= -half THEN '-' ELSE '' END || y", scaled, half=0.5 / unit, y=text)

    def _level(self, figure: Figure, value: Sql) -> Sql:
        """A category is its text here. Only a feature's is ever missing: a table's blank is a level."""
        dialect, levels, texts = self.dialect, self.levels[figure.column], dict(figure.levels)
        value = value if figure.column in self.features else self.fill("COALESCE(x, '')", value)
        renamed = [
            exp.If(this=value.eq(dialect.value(level)), true=dialect.value(texts[place]))
            for place, level in enumerate(levels)
            if texts[place] != level
        ]
        known = exp.If(this=dialect.among(value, levels), true=value.copy())
        new = exp.If(this=self.fill("x IS NOT NULL", value), true=dialect.value(texts[-1]))
        return exp.Case(ifs=[*renamed, known, new])

"""A fitted model as a dbt model, with a file of its column docs and tests."""

import json
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import atomic
from forewarn.sql.query import Query, build_query
from forewarn.sql.syntax.expressions import Dialect, quoted

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_DESCRIPTIONS = {
    "probability": "The probability of the outcome.",
    "expected": "The expected amount.",
    "low": "The low end of an 80% interval for the amount.",
    "high": "The high end of an 80% interval for the amount.",
    "flagged": "Whether the flagging rule picks this customer.",
    "worth": "What the customer is worth.",
    "at_risk": "The probability times the worth.",
    "reason": "One of the things that raise this customer's score the most. The first raises it most.",
    "control": "Whether the customer is in the control group, which is to be left alone.",
}
_ALWAYS_FILLED = ("probability", "expected", "low", "high", "flagged", "control")


def write_dbt(
    model: FittedModel,
    path: Path,
    *,
    table: str | Mapping[str, str],
    customers: str | None = None,
    **options: Any,
) -> str:
    """Write the model at `path`, and its docs beside it. Returns the model's text.

    A table's name is that of a dbt model, or a source and its table joined by a dot.
    """
    if path.suffix != ".sql" or not re.fullmatch(_NAME, path.stem):
        raise InputError(f"--dbt cannot be {str(path)!r}. Give a file such as models/churn_scores.sql.")
    relations: dict[str, str] = {}

    def stand_in(name: str) -> str:
        """The query is built on this, so that all of its own braces can be escaped before dbt's go in."""
        if not re.fullmatch(rf"{_NAME}(\.{_NAME})?", name):
            raise InputError(f"dbt cannot refer to {name!r}. Give a model's name, or SOURCE.TABLE.")
        marker = f"T{uuid.uuid4().hex.upper()}"
        relations[marker] = (
            f"{{{{ {'source' if '.' in name else 'ref'}({', '.join(map(repr, name.split('.')))}) }}}}"
        )
        return marker

    tables = (
        stand_in(table) if isinstance(table, str) else {key: stand_in(name) for key, name in table.items()}
    )
    query = build_query(model, table=tables, customers=customers and stand_in(customers), **options)
    if len(query.statements) > 1:
        raise InputError(
            f"A dbt model is one statement, and this model is too long for one on {options['dialect']}. "
            "Export a smaller model with --use stepwise, or leave out --dbt."
        )
    dialect, text = Dialect(options["dialect"]), _escaped(query.statements[0])
    for marker, relation in relations.items():
        text = text.replace(dialect.text(quoted(marker)), relation)
    files = {
        path: f"{{{{ config(materialized='table') }}}}\n\n{text}\n",
        path.with_suffix(".yml"): _properties(model, dialect, path.stem, query),
    }
    for file, content in files.items():
        with atomic(file) as temporary:
            temporary.write_text(content, "utf-8", newline="")
    return files[path]


def _properties(model: FittedModel, dialect: Dialect, name: str, query: Query) -> str:
    lines = ["version: 2", "", "models:", f"  - name: {name}"]
    lines += [f"    description: {_string(' '.join(query.heading))}", "    columns:"]
    for place, (column, alias) in enumerate(query.columns.items()):
        kind = column.partition("_")[0] if column.startswith(("probability_", "reason_")) else column
        customer = place == 0 and isinstance(model.inputs, LogInputs)
        description = (
            "The customer." if customer else model.readings.get(column) or _DESCRIPTIONS.get(kind, column)
        )
        filled = kind in _ALWAYS_FILLED and column not in model.readings
        lines += [f"      - name: {_string(dialect.stored(alias))}", "        quote: true"]
        lines.append(f"        description: {_string(description)}")
        if customer or filled:
            lines.append(f"        data_tests: [not_null{', unique' * customer}]")
    return "\n".join(lines) + "\n"


def _string(text: str) -> str:
    """A JSON string is a YAML string too."""
    return json.dumps(_escaped(text), ensure_ascii=False)


def _escaped(text: str) -> str:
    """Text in which dbt's template engine finds nothing to run."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)

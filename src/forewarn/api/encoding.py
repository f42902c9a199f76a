"""`encode`."""

from pathlib import Path
from typing import Any, Unpack

from forewarn.api.inputs.data import check_out, deliver, file_options, input_of, open_table
from forewarn.errors import InputError
from forewarn.estimators.response_encoder import ResponseEncoder
from forewarn.progress import announce
from forewarn.spec.commands import Encode, EncodeKeywords
from forewarn.spec.help import explained
from forewarn.spec.project import resolved
from forewarn.spec.types import Table
from forewarn.workflows.coded_table import CodedTable

_OF_ENCODER = ("smooth", "counts", "decimals", "bins")
_OF_TABLE = ("positive", "columns", "drop", "group", "row_stats")


@explained(Encode)
def encode(table: Table | None = None, target: str | None = None, **keywords: Unpack[EncodeKeywords]) -> Any:
    """Return the table with out-of-fold response codes beside its columns or, with `test`, both tables.

    A table that has an output file is written there, and its shape is returned in its place.
    """
    spec = resolved("encode", {**keywords, "target": target}, table)
    table, test, out, test_out = input_of(spec), spec.get("test"), spec.get("out"), spec.get("test_out")
    if "target" not in spec:
        raise InputError("Give --target, the column whose rate the codes are.")
    for path in (out, test_out):
        check_out(path, spec)
    if out and test_out and Path(out).resolve() == Path(test_out).resolve():
        raise InputError(f"--out and --test-out are both {out}. Give two names.")
    settings, choices = (
        {name: spec[name] for name in names if name in spec} for names in (_OF_ENCODER, _OF_TABLE)
    )
    encoder = ResponseEncoder(cv=spec.get("folds", 5), random_state=spec.get("seed", 0), **settings)
    files = file_options(spec)
    raw = open_table(table, files)
    announce("Making response codes")
    coded = CodedTable(raw, encoder, files, spec["target"], **choices)
    if test is None:
        return deliver([coded.frame], table, out)
    tested = coded.apply(open_table(test, files))
    return deliver([coded.frame], table, out), deliver([tested], test, test_out)

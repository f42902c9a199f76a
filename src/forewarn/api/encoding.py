"""`encode`."""

from pathlib import Path
from typing import Any

from forewarn.api.data import PathName, check_out, deliver, open_table
from forewarn.api.options import Options
from forewarn.errors import InputError
from forewarn.estimators.response_encoder import ResponseEncoder
from forewarn.progress import announce
from forewarn.workflows.coded_table import CodedTable


def encode(
    table: Any,
    target: str,
    *,
    test: Any = None,
    out: PathName | None = None,
    test_out: PathName | None = None,
    **keywords: Any,
) -> Any:
    """The table with out-of-fold response codes beside its columns; with `test`, both tables.

    A table that has an output file is written there, and its shape is returned.
    The keywords mirror `forewarn encode`.
    """
    for path in (out, test_out):
        check_out(path, table, test)
    if out and test_out and Path(out).resolve() == Path(test_out).resolve():
        raise InputError(f"--out and --test-out are both {out}. Give two names.")
    options = Options(keywords)
    files = options.file_options()
    encoder = ResponseEncoder(
        cv=options.pop("folds", 5),
        random_state=options.pop("seed", 0),
        **options.take(ResponseEncoder, but=("cv", "random_state", "pairs")),
    )
    choices = options.take(CodedTable, but=("raw", "encoder", "options"))
    options.finish("response codes")
    raw = open_table(table, files)
    announce("Making response codes")
    coded = CodedTable(raw, encoder, files, target, **choices)
    if test is None:
        return deliver([coded.frame], table, out)
    tested = coded.apply(open_table(test, files))
    return deliver([coded.frame], table, out), deliver([tested], test, test_out)

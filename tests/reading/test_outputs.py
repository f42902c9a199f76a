import errno
from datetime import datetime

import polars as pl
import pytest

from forewarn.errors import InputError
from forewarn.io.outputs import as_text, atomic, check_output, write_frames


def test_bad_outputs_are_refused_and_a_good_one_leaves_no_trace(write, tmp_path):
    source = write("x")
    (tmp_path / "link.csv").symlink_to(source)
    refused = {
        "link.csv": "also an input",
        ".": "is a folder",
        "no/m.csv": "does not exist",
        "x" * 300: "Cannot write",
    }
    for name, message in refused.items():
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, [source])
    check_output(tmp_path / "new.csv", [source])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
    ],
)
def test_a_fault_leaves_the_old_file_alone(fault, raised, write, tmp_path):
    path = write("old")
    with pytest.raises(raised), atomic(path) as draft:
        draft.write_text("half")
        raise fault
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_frames_stream_into_one_file(tmp_path):
    frame = pl.DataFrame({"user": ["007", "7"], "cutoff": datetime(2024, 3, 1), "probability": [0.5, None]})
    for name in ("a.csv", "a.parquet"):
        write_frames(frame.iter_slices(1), tmp_path / name)
    assert pl.read_parquet(tmp_path / "a.parquet").equals(frame)
    lines = ["user,cutoff,probability", "007,2024-03-01 00:00:00,0.5", "7,2024-03-01 00:00:00,"]
    assert (tmp_path / "a.csv").read_text().splitlines() == lines
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        write_frames([frame], tmp_path / "a.xlsx")


def test_a_composed_cell_is_never_a_formula():
    assert [as_text(cell) for cell in ("=1+1", "@x", "O'Brien")] == ["'=1+1", "'@x", "O'Brien"]

import hashlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import accounts, log_model, shop, table_model

import forewarn as fw
from forewarn.fitted.file import FORMAT_VERSION
from forewarn.limits import LIMITS

MANIFEST = "forewarn.json"
seeded = settings(
    max_examples=int(os.environ.get("FOREWARN_EXAMPLES", "60")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
# Counted from either end, because a zip's directory comes last.
PLACES = st.integers(-800, 200) | st.integers(0, 10**7)
EDITS = st.lists(st.tuples(PLACES, st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    table_model().save(path := tmp_path_factory.mktemp("model") / "m.forewarn")
    return path


@pytest.fixture
def saved(original):
    return original.read_bytes()


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "m.forewarn").write_bytes(content)
        return fw.load(tmp_path / "m.forewarn")

    return load


@cache
def expected():
    return table_model().score(accounts().head(20))


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sealed(members, version=FORMAT_VERSION):
    """A file whose checksum is right, whatever it holds."""
    content = b"".join(name.encode() + members[name] for name in sorted(members) if name != MANIFEST)
    manifest = {"version": version, "sha256": hashlib.sha256(content).hexdigest()}
    return zipped(members | {MANIFEST: json.dumps(manifest)})


def first(members, folder):
    return next(name for name in members if name.startswith(folder))


def mangled(content, edits):
    for place, length, scrap in edits:
        place %= len(content)
        content = content[:place] + scrap + content[place + length :]
    return content


@pytest.mark.parametrize(("model", "data"), [(log_model, shop), (table_model, accounts)])
def test_a_loaded_model_is_the_saved_one(model, data, tmp_path):
    model().save(tmp_path / "a")
    loaded = fw.load(tmp_path / "a")
    for use in (None, "stepwise", "additive", "boosted"):
        assert loaded.score(data(), use=use).equals(model().score(data(), use=use))
    loaded.save(tmp_path / "b")
    assert (tmp_path / "b").read_bytes() == (tmp_path / "a").read_bytes()


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda _: b"", id="empty"),
        pytest.param(lambda saved: saved[: len(saved) // 2], id="truncated"),
        pytest.param(lambda saved: mangled(saved, [(100, 4, b"oops")]), id="overwritten"),
        pytest.param(lambda saved: saved.replace(b"\n", b"\r\n"), id="copied as text"),
        pytest.param(lambda saved: zipped(unzipped(saved) | {"arrays/0.npy": "tree"}), id="edited"),
        pytest.param(lambda saved: sealed(unzipped(saved) | {"model.json": b"{}"}), id="no model"),
        pytest.param(lambda _: pickle.dumps({"model": 1}), id="pickle"),
        pytest.param(lambda _: zipped({"data.csv": "a,b"}), id="other zip"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(spoil, saved, load):
    with pytest.raises(fw.InputError, match=r"m\.forewarn' is damaged, or is not a forewarn model"):
        load(spoil(saved))


@pytest.mark.parametrize("name", ["absent.forewarn", ".", "x" * 300])
def test_a_path_that_is_no_file(name, tmp_path):
    with pytest.raises(fw.InputError, match="no model file"):
        fw.load(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(load):
    with pytest.raises(fw.InputError, match=f"format version {FORMAT_VERSION + 1}.*Upgrade"):
        load(sealed({"other": b""}, FORMAT_VERSION + 1))


def test_the_limit_is_on_the_unpacked_size(saved, load, monkeypatch, tmp_path):
    monkeypatch.setitem(LIMITS, "bytes in an unpacked model file", len(saved))
    with pytest.raises(fw.InputError, match="bytes in an unpacked model file"):
        load(saved)
    with pytest.raises(fw.InputError, match="bytes in an unpacked model file"):
        table_model().save(tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_an_array_that_claims_more_than_it_holds(saved, load):
    members, header = unzipped(saved), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (2**55,)})
    with pytest.raises(fw.InputError, match="damaged"):
        load(sealed(members | {first(members, "arrays/"): header.getvalue()}))


def test_loading_runs_no_code(saved, load, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    members, array = unzipped(saved), io.BytesIO()
    np.save(array, np.array([Marker()]), allow_pickle=True)
    assert load(sealed(members)).features == table_model().features
    for content in (array.getvalue(), pickle.dumps(Marker())):
        with pytest.raises(fw.InputError, match="damaged"):
            load(sealed(members | {first(members, "arrays/"): content}))
    assert not (tmp_path / "ran").exists()


@seeded
@given(edits=EDITS)
def test_mangled_bytes_give_the_same_model_or_a_refusal(edits, original, load):
    with suppress(fw.InputError):
        assert load(mangled(original.read_bytes(), edits)).score(accounts().head(20)).equals(expected())


@seeded
@given(edits=EDITS, folder=st.sampled_from(["model.json", "arrays/"]))
def test_mangled_contents_under_a_right_checksum_load_or_are_refused(edits, folder, original, load):
    members = unzipped(original.read_bytes())
    name = first(members, folder)
    with suppress(fw.InputError):
        assert isinstance(load(sealed(members | {name: mangled(members[name], edits)})), fw.Model)


def save_again(path, fault):
    """In a process of its own, in which no file may pass 1,000 bytes."""
    code = f"""
import os, resource, signal, sys
import forewarn as fw
model = fw.load(sys.argv[1])
sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, {fault})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
model.save(sys.argv[1])
"""
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)


def test_a_full_disk_leaves_the_old_file_and_nothing_else(saved, tmp_path):
    (path := tmp_path / "m.forewarn").write_bytes(saved)
    assert "InputError: Cannot write" in save_again(path, "signal.SIG_IGN").stderr
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], saved)


def test_a_kill_during_the_write_leaves_the_old_file(saved, tmp_path):
    (path := tmp_path / "m.forewarn").write_bytes(saved)
    assert save_again(path, "lambda *_: os.kill(os.getpid(), signal.SIGKILL)").returncode == -signal.SIGKILL
    assert path.read_bytes() == saved
    assert [draft.stat().st_size for draft in tmp_path.glob(".*.part")] == [1000]

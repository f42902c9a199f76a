"""Containers, schedulers and Windows."""

import os
import signal
import subprocess
import sys
import tempfile

import numba
import pytest
from samples import FEW, accounts

import forewarn as fw
from forewarn import limits, parallel

LOG = "user,date\n" + "".join(f"{n % 50},2024-01-{1 + n % 28:02}\n" for n in range(2000))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text(LOG)


def python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, capture_output=True, timeout=200
    )


def test_kernels_run_with_nowhere_to_cache_them(monkeypatch):
    def read_only(*_, **__):
        raise PermissionError("Read-only file system")

    def double(number):
        return 2 * number

    monkeypatch.setattr(os, "makedirs", read_only)
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    assert parallel.kernel(double)(4) == 8


def test_output_under_a_legacy_code_page_is_utf8():
    fw.train(accounts().rename({"plan": "płatność"}), target="churned", **FEW).save("m.forewarn")
    command = ["-m", "forewarn", "sql", "m.forewarn", "--dialect", "duckdb", "--table", "ł"]
    result = python(*command, PYTHONIOENCODING="cp1252")
    assert result.returncode == 0, result.stderr
    assert "płatność" in result.stdout.decode()


def test_escape_codes_in_a_message_are_shown():
    result = python("-m", "forewarn", "train", "no\x1b]0;x\x07.csv", "--target", "y")
    assert rb"no\x1b]0;x\x07.csv" in result.stderr


@posix
def test_sigterm_removes_temporary_files_and_drafts(tmp_path):
    (tmp_path / "tmp").mkdir()
    code = """if True:
        import glob, signal, forewarn as fw
        from forewarn.io.outputs import atomic
        log = fw.read_events("log.csv", memory="20kB")
        with atomic("out.csv") as draft:
            assert glob.glob("tmp/forewarn-*/*") and draft.exists()
            signal.raise_signal(signal.SIGTERM)
    """
    assert python("-c", code, TMPDIR=str(tmp_path / "tmp")).returncode == -signal.SIGTERM
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["log.csv", "tmp"]


@posix
def test_a_forked_child_is_told_the_remedy():
    code = """if True:
        import multiprocessing, forewarn as fw
        fw.read_events("log.csv")
        multiprocessing.get_context("fork").Pool(1).apply(fw.read_events, ["log.csv"])
    """
    assert b"get_context('spawn')" in python("-c", code).stderr.splitlines()[-1]


@posix
def test_a_full_temporary_folder_is_named():
    code = """if True:
        import gzip, resource, forewarn as fw
        open("log.csv.gz", "wb").write(gzip.compress(open("log.csv", "rb").read()))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        fw.read_events("log.csv.gz")
    """
    last = python("-B", "-c", code).stderr.splitlines()[-1]
    assert b"InputError" in last and b"TMPDIR" in last


def test_a_missing_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "nowhere")
    with pytest.raises(fw.InputError, match="TMPDIR"):
        fw.read_events("log.csv", memory="20kB")


@pytest.mark.parametrize(
    ("own", "limit"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/night", "jobs/memory.max"),
        ("4:memory:/docker/1", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_default_memory_cap_is_half_of_a_containers(own, limit, tmp_path, monkeypatch):
    for name, text in {"own": own, "jobs/night/memory.max": "max", limit: "512000000"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "machine_memory", limits.machine_memory.__wrapped__)
    assert limits.memory_cap(None) == 256_000_000


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "POLARS_MAX_THREADS"])
def test_thread_limits_are_respected(variable):
    """The size of Polars' pool, which the second variable sets, is what follows a container's CPU quota."""
    code = "from forewarn.parallel import thread_count; print(thread_count())"
    assert python("-c", code, **{variable: "1"}).stdout.strip() == b"1"


def test_the_command_line_gives_polars_the_same_limit():
    code = """if True:
        import forewarn.cli.main
        with forewarn.cli.main.Run({}):
            import polars
            print(polars.thread_pool_size())
    """
    assert python("-c", code, OMP_NUM_THREADS="1").stdout.strip() == b"1"

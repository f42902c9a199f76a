"""Buckets, on emulators that listen on 127.0.0.1. No client is made before it is pointed at one."""

import base64
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import fsspec
import polars as pl
import pytest
from samples import accounts
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app
from forewarn.io.outputs import check_output, write_frames
from forewarn.io.sources import source_files

HOST = "127.0.0.1"


def needs(module):
    return __import__(module) if os.environ.get("FOREWARN_ENGINES") else pytest.importorskip(module)


@contextmanager
def serving(port, *command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex((HOST, port)) == 0:
                        break
                assert server.poll() is None, f"{command[0]} did not start"
                time.sleep(0.1)
            yield
        finally:
            server.kill()


def s3(patch, port, folder):
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        patch.setenv(name, os.devnull)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        patch.setenv(name, "testing")
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": f"http://{HOST}:{port}"})
    needs("s3fs"), needs("moto")
    return serving(port, sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port))


def gs(patch, port, folder):
    patch.setenv("NO_GCE_CHECK", "true")
    patch.setenv("GCSFS_NO_TELEMETRY", "true")
    patch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    patch.setenv("STORAGE_EMULATOR_HOST", f"http://{HOST}:{port}")
    patch.setitem(fsspec.config.conf, "gs", {"token": "anon", "project": "test"})
    needs("gcsfs"), needs("gcp_storage_emulator")
    command = f"-m gcp_storage_emulator start --host {HOST} --port {port} --in-memory"
    return serving(port, sys.executable, *command.split(), cwd=folder)


def abfs(patch, port, folder):
    key, endpoint = base64.b64encode(b"testing").decode(), f"http://{HOST}:{port}/test"
    patch.setenv("AZURITE_ACCOUNTS", f"test:{key}")
    patch.setenv(
        "AZURE_STORAGE_CONNECTION_STRING",
        f"DefaultEndpointsProtocol=http;AccountName=test;AccountKey={key};BlobEndpoint={endpoint}",
    )
    needs("adlfs")
    if not (shutil.which("azurite-blob") or os.environ.get("FOREWARN_ENGINES")):
        pytest.skip("Azurite is not installed")
    command = f"--blobHost {HOST} --blobPort {port} --disableTelemetry --skipApiVersionCheck --silent"
    return serving(port, "azurite-blob", *command.split(), cwd=folder)


@pytest.fixture(scope="module", params=[s3, gs, abfs], ids=lambda start: start.__name__)
def bucket(request, tmp_path_factory):
    """The URL of an empty bucket, and its file system."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_PROXY", HOST)
        with request.param(patch, port, tmp_path_factory.mktemp("emulator")):
            system = fsspec.filesystem(request.param.__name__, use_listings_cache=False)
            system.mkdir(name := f"test{secrets.token_hex(4)}")
            yield f"{request.param.__name__}://{name}", system


def test_a_folder_or_glob_in_a_bucket_is_the_same_log(bucket, purchases, contents):
    url, _ = bucket
    for (kind,), rows in purchases.partition_by("event_type", as_dict=True, include_key=False).items():
        write_frames([rows], f"{url}/log/event_type={kind}/0.parquet")
    for source in (f"{url}/log", f"{url}/log/", f"{url}/log/*/*.parquet"):
        assert contents(fw.read_events(source)) == contents(fw.read_events(purchases))


def test_mistakes_name_the_url(bucket):
    url, system = bucket
    system.pipe(bad := f"{url}/bad.csv", b"user,date\na,2024-01-01\nb,soon\n")
    system.pipe({f"{url}/lake/_delta_log/0.json": b"{}", f"{url}/lake/0.parquet": b"PAR1"})
    for source, message in (
        (bad, f"{bad}, line 3"),
        (f"{url}/no.csv", "no file at"),
        (f"{url}/lake", "Delta"),
    ):
        with pytest.raises(fw.InputError, match=message):
            fw.read_events(source)
    for out, message in ((bad, "also an input"), (f"{url}/lake", "a folder"), (f"{url}x/a.csv", "bucket")):
        with pytest.raises(fw.InputError, match=message):
            check_output(out, source_files(bad))


def test_the_commands_read_and_write_a_bucket(bucket):
    url, system = bucket
    write_frames([accounts()], f"{url}/in.csv")
    for command in (
        f"train {url}/in.csv --target churned --model stepwise --folds 2 --size 1 --out {url}/m.forewarn",
        f"score {url}/m.forewarn {url}/in.csv --out {url}/scores.csv",
    ):
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert f"Wrote {url}/scores.csv" in result.output
    assert system.cat(f"{url}/m.html").lower().lstrip().startswith(b"<!doctype html")
    assert set(pl.read_csv(system.cat(f"{url}/scores.csv"))["account_id"]) == set(accounts()["account_id"])

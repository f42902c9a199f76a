"""The model file: a zip of JSON and arrays. Nothing in it is code."""

import hashlib
import io
import lzma
import os
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from forewarn.errors import InputError
from forewarn.fitted.migration import MIGRATIONS
from forewarn.fitted.model import FittedModel
from forewarn.io.locations import cloud_url, list_files
from forewarn.io.outputs import atomic
from forewarn.limits import check_limit

FORMAT_VERSION = 2
_MANIFEST, _MODEL = "forewarn.json", "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    msgspec.MsgspecError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    OSError,
    OverflowError,
    # NumPy raises these for an array's damaged header.
    MemoryError,
    SyntaxError,
    tokenize.TokenError,
)


class _Manifest(msgspec.Struct):
    version: int
    sha256: str = ""


def save_model(model: FittedModel, path: Path) -> None:
    members: dict[str, bytes] = {}
    _encode(model, members)
    _check_size(sum(map(len, members.values())))
    members[_MANIFEST] = msgspec.json.encode(_Manifest(FORMAT_VERSION, _digest(members)))
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: Path) -> FittedModel:
    shown = str(path)
    if cloud_url(path):
        remote = list_files(path)[0]  # its local copy lasts as long as it does
        path = remote.path
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        raise InputError(f"There is no model file {str(path)!r}. `forewarn train` makes one.")
    try:
        members = _unpack(path)
        return msgspec.json.decode(
            members[_MODEL],
            type=FittedModel,
            dec_hook=lambda _, name: np.load(io.BytesIO(members[name]), allow_pickle=False),
        )
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{shown!r} is damaged, or is not a forewarn model ({error}). Restore it from a copy, or "
            "train again."
        ) from error


def _encode(model: object, members: dict[str, bytes]) -> None:
    """Add the model's JSON to the members, and each of its arrays under the name that the JSON gives."""

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name, buffer = f"arrays/{len(members)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        members[name] = buffer.getvalue()
        return name

    members[_MODEL] = msgspec.json.encode(model, enc_hook=store)


def _unpack(path: Path) -> dict[str, bytes]:
    """The file's members, checked and in the current format."""
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_Manifest)
        if manifest.version > FORMAT_VERSION:
            raise InputError(
                f"{str(path)!r} has format version {manifest.version}, and this forewarn reads up to "
                f"{FORMAT_VERSION}. Upgrade forewarn to open it."
            )
        members = {name: archive.read(name) for name in archive.namelist() if name != _MANIFEST}
    if _digest(members) != manifest.sha256:
        raise ValueError("its contents do not match their checksum")
    if manifest.version < FORMAT_VERSION:
        model = msgspec.json.decode(members[_MODEL])
        for version in range(manifest.version, FORMAT_VERSION):
            MIGRATIONS[version](model, members)
        _encode(model, members)
    return members


def _check_size(size: int) -> None:
    check_limit("bytes in an unpacked model file", size, "Train with fewer columns, or --model stepwise.")


def _digest(members: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(name.encode())
        digest.update(members[name])
    return digest.hexdigest()

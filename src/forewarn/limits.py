"""Bounds well above real use, so that a mistake is refused before the work starts, and the memory cap."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from forewarn.errors import InputError

LIMITS = {
    "columns": 20_000,
    "event types": 10_000,
    "candidate features": 100_000,
    "cutoffs": 1_000,
    "classes": 100,
    "bytes in a line": 16_000_000,
    "bytes in a JSON array": 500_000_000,
    "bytes in an unpacked model file": 2_000_000_000,
}
_DEFAULT_CAP = 4 * 10**9
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def check_limit(what: str, count: int, remedy: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"There are {count:,} {what}, and the limit is {LIMITS[what]:,}. {remedy}")


@cache
def machine_memory() -> int:
    """The bytes of memory that the machine has, or that its container or service may use."""
    import psutil

    sizes, groups = [psutil.virtual_memory().total], [Path()]
    with suppress(OSError):
        groups += map(Path, re.findall(r"(?m)^\d+:(?:memory)?:/(.+)", _OWN_CGROUPS.read_text()))
    for group in {folder for own in groups for folder in (own, *own.parents)}:
        for limit in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # no such file, or "max"
                sizes.append(int((_CGROUPS / limit).read_text()))
    return min(sizes)


def memory_cap(memory: str | int | None) -> int:
    """The bytes that --memory stands for. The default is 4 GB, or half of a small machine's memory."""
    if memory is None:
        return min(_DEFAULT_CAP, machine_memory() // 2)
    match = re.fullmatch(r"(?i)(\d+\.?\d*) *([kmgt]?)(i?)b?", str(memory).strip())
    cap = match and float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2].lower() or " ")
    if not cap or cap < 10_000:
        raise InputError(f"--memory cannot be {memory!r}. Give a size such as 4GB or 500MB.")
    return int(cap)

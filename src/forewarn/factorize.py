"""Number the distinct values of an array by hashing, which is several times faster than sorting."""

import numpy as np

from forewarn.parallel import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's code, and the distinct values in order of first appearance. NaN is one value."""
    codes, firsts = _number(_as_bits(values))
    return codes, values[firsts]


def positions(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each value stands among the distinct `known` ones; `len(known)` if it is not there."""
    codes, _ = factorize(np.concatenate([known, values]))
    return np.minimum(codes[len(known) :], len(known))


def _as_bits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        values = np.add(values, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
        values[np.isnan(values)] = np.nan
    elif values.dtype.itemsize != 8:
        values = values.astype(np.int64)
    bits = np.ascontiguousarray(values).view(np.uint64)
    bits.flags.writeable = False  # one compiled signature, whoever owns the memory
    return bits


@kernel
def _slot(table: np.ndarray, keys: np.ndarray, key: np.uint64, shift: np.uint64) -> int:
    slot = np.int64(((key ^ (key >> np.uint64(32))) * _GOLDEN) >> shift)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot  # type: ignore[return-value]


@kernel
def _number(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes = np.empty(len(bits), np.int32)
    keys, firsts = np.empty(len(bits), np.uint64), np.empty(len(bits), np.int64)
    row, count, power = 0, 0, 10
    while row < len(bits):
        table, shift = np.empty(1 << power, np.int32), np.uint64(64 - power)
        table[:] = -1
        for code in range(count):
            table[_slot(table, keys, keys[code], shift)] = code
        while row < len(bits) and 3 * count < len(table):
            slot = _slot(table, keys, bits[row], shift)
            if table[slot] < 0:
                table[slot], keys[count], firsts[count] = count, bits[row], row
                count += 1
            codes[row] = table[slot]
            row += 1
        power += 3
    return codes, firsts[:count]

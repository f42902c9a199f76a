"""The control group, drawn with the same stable hash as in Python, so that it holds the same customers.

No engine has that hash, nor unsigned 64-bit arithmetic that wraps. So a hash is held as its high and low
32 bits, and no product here passes 63 bits.
"""

from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Dialect, Sql, column, named
from forewarn.sql.syntax.stages import Lookup, select

_HALF = 2**32
_START = divmod(0xCBF29CE484222325, _HALF)
_MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
_Halves = tuple[Sql, Sql]


def control(chain: Chain, key: Sql, share: float, seed: int) -> Sql:
    """Whether the customer with this canonical `key` is in the group."""
    dialect, fill = chain.dialect, chain.dialect.fill
    text = fill("COALESCE(prefix || x, '')", key, prefix=f"control {seed} ")
    digits = chain.extend("control_text", "", {"control_text": dialect.form("hex", text)})["control_text"]

    def keep(halves: _Halves) -> _Halves:
        high, low = chain.extend("control_hash", "", dict(zip(("hash_high", "hash_low"), halves))).values()
        return high, low

    halves = keep(_folded(chain, digits) if "fold" in dialect.forms else _recursed(chain, digits))
    for bits, factor in _MIXING:
        halves = keep(_multiplied(dialect, keep(_shifted_in(dialect, halves, bits)), factor))
    high, low = (dialect.form("real", half) for half in _shifted_in(dialect, halves, 31))
    return fill("x * half + low < y", high, half=float(_HALF), low=low, y=share * 2.0**64)


def _folded(chain: Chain, digits: Sql) -> _Halves:
    dialect, fill = chain.dialect, chain.dialect.fill
    new_high, new_low = _with_byte(dialect, (fill("state[0]"), fill("state[1]")), digits, fill("place"))
    high, low = (dialect.form("whole", half) for half in _START)
    fold = dialect.form(
        "fold", fill("LENGTH(x)", digits), high=high, low=low, new_high=new_high, new_low=new_low
    )
    both = chain.extend("control_bytes", "", {"hash": fold})["hash"]
    return fill("x[0]", both), fill("x[1]", both)


def _recursed(chain: Chain, digits: Sql) -> _Halves:
    """Each round of the recursion takes in one more byte of every key."""
    dialect, fill, stages = chain.dialect, chain.dialect.fill, chain.stages
    names = [chain.names.fresh(name) for name in ("hashed", "next_digit", "high_bits", "low_bits")]
    hashed, place, high, low = map(column, names)

    def row(text: Sql, *numbers: Sql | int) -> list[Sql]:
        return [
            named(v, name) for v, name in zip([text, *(dialect.form("whole", n) for n in numbers)], names)
        ]

    rounds, unfinished = stages.fresh("control_bytes"), fill("x < LENGTH(y)", place, y=hashed)
    first = select(row(digits.copy(), 1, *_START), chain.stage).distinct()
    later = select(
        row(hashed, fill("x + 2", place), *_with_byte(dialect, (high, low), hashed, place)),
        rounds,
        [unfinished],
    )
    stages.add_as(rounds, "The FNV-1a hash of each identifier", first, later)
    last = stages.add("control_hashes", "", select([hashed, high, low], rounds, [fill("NOT x", unfinished)]))
    chain.join("control_joined", "", [Lookup(last, column(names[0], last).eq(digits), names[2:])])
    return high.copy(), low.copy()


def _with_byte(dialect: Dialect, halves: _Halves, digits: Sql, place: Sql) -> _Halves:
    """One round of FNV-1a, whose prime is 2**40 + 435, on the two hexadecimal `digits` at `place`."""
    fill = dialect.fill
    sixteens, ones = (
        dialect.form("place in", fill(at, digits, y=place), letters="123456789ABCDEF")
        for at in ("SUBSTR(x, CAST(y AS INT), 1)", "SUBSTR(x, CAST(y AS INT) + 1, 1)")
    )
    low = dialect.form("xor", halves[1], y=fill("16 * x + y", sixteens, y=ones))
    carry = dialect.form("shift right", fill("x * 435", low), bits=32)
    high = fill("(x * 435 + y % 16777216 * 256 + carry) % half", halves[0], y=low, carry=carry, half=_HALF)
    return high, fill("x * 435 % half", low, half=_HALF)


def _shifted_in(dialect: Dialect, halves: _Halves, bits: int) -> _Halves:
    """The hash, exclusive-or itself shifted right."""
    high, low = (dialect.form("shift right", half, bits=bits) for half in halves)
    low = dialect.fill("x % kept * moved + low", halves[0], kept=2**bits, moved=2 ** (32 - bits), low=low)
    return dialect.form("xor", halves[0], y=high), dialect.form("xor", halves[1], y=low)


def _multiplied(dialect: Dialect, halves: _Halves, factor: int) -> _Halves:
    """The hash times `factor`, whose four 16-bit parts are f0 to f3, modulo 2**64."""
    parts: dict[str, Sql | int] = {f"f{n}": factor >> 16 * n & 0xFFFF for n in range(4)}
    parts |= {"high": halves[0], "low": halves[1], "half": _HALF}
    bottom = dialect.fill("low * f0 + low * f1 % 65536 * 65536", **parts)
    parts["carry"] = dialect.form("shift right", bottom, bits=32)
    parts["middle"] = dialect.form("shift right", dialect.fill("low * f1", **parts), bits=16)
    top = "(carry + middle + low * f2 + high * f0 + (low * f3 + high * f1) % 65536 * 65536) % half"
    return dialect.fill(top, **parts), dialect.fill("x % half", bottom, half=_HALF)

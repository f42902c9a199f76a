import numpy as np
import polars as pl
import pytest


@pytest.fixture
def write(tmp_path):
    def write(content, name="events.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def purchases():
    rng, rows = np.random.default_rng(0), 600
    minutes = np.sort(rng.integers(0, 90 * 1440, rows))
    return pl.DataFrame(
        {
            "customer_id": [f"{number:03}" for number in rng.integers(0, 60, rows)],
            "timestamp": np.datetime64("2024-01-01", "us") + minutes * 60_000_000,
            "event_type": rng.choice(["login", "purchase", "café visit"], rows),
            "amount": rng.gamma(2, 600, rows).round(2),
            "product": rng.choice(["Tea, green", "Müsli; £2", '5" nail'], rows),
        }
    )


@pytest.fixture(scope="session")
def contents():
    """All that a log holds, as sorted rows."""

    def part_rows(part):
        texts = (part.text(name) for name in part.schema.labels)
        return zip(
            part.customer_keys.gather(part.customer_codes),
            part.times.tolist(),
            [part.types[code] for code in part.type_codes],
            *(np.nan_to_num(part.value(name), nan=-1).tolist() for name in part.schema.values),
            *([[*levels, ""][code] for code in codes] for codes, levels in texts),
        )

    return lambda log: sorted(row for part in log.parts() for row in part_rows(part))

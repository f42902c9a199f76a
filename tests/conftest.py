import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if "FOREWARN_DATA" not in os.environ:
        pytest.skip("FOREWARN_DATA does not name the folder of public data sets")
    return Path(os.environ["FOREWARN_DATA"])

import os
import sys
from pathlib import Path

import pytest

_SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def real_data():
    if "FOREWARN_DATA" not in os.environ:
        pytest.skip("FOREWARN_DATA does not name the folder of public data sets")
    return Path(os.environ["FOREWARN_DATA"])


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executor processes, on a clock that is not UTC so that nothing can rely on it."""
    if os.environ.get("FOREWARN_ENGINES") != "required":
        pytest.skip("Spark runs only with FOREWARN_ENGINES=required")
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    # The cluster keeps its executors' files under SPARK_HOME, which should not be the installed package.
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(Path(pyspark.__file__).parent / name)
    (folder / "RELEASE").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(folder))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": _SHORT_LIVED_JVM,
            "spark.executor.extraJavaOptions": _SHORT_LIVED_JVM,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "America/Los_Angeles",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()

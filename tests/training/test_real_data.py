"""Public data as it is distributed trains with no clean-up."""

import pytest
from samples import FEW, same_scores

import forewarn as fw


def test_cdnow_as_text_scores_as_its_parquet_copy(real_data):
    text, copy = real_data / "cdnow/CDNOW_master.txt", real_data / "cdnow/events.parquet"
    scores = [fw.train(path, fw.Churn("91d", active="182d"), **FEW).score(path) for path in (text, copy)]
    same_scores(*scores)


def test_a_folder_of_daily_files(real_data):
    model = fw.train(real_data / "online_retail/by-day", fw.Churn("5d"), **FEW)
    assert model.results.findings.reading.left_out["no customer"] > 10_000
    assert model.results.auc > 0.55


@pytest.mark.parametrize(
    ("file", "target", "drop", "least"),
    [
        ("telco/Telco-Customer-Churn.csv", "Churn", None, 0.82),
        ("bank_marketing/bank-additional-full.csv", "y", "duration", 0.75),  # known only after the call
    ],
)
def test_tables(real_data, file, target, drop, least):
    assert fw.train(real_data / file, target=target, drop=drop, **FEW).results.auc > least

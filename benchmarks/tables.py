"""Benchmarks of `train` on tables, and of the estimators."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from benchmarks.case import Case, Quality, Side, Work, timing
from benchmarks.logs import forewarn
from benchmarks.simulated import wide_table

NUMBERS = partial(wide_table, numbers=40, categories=0)
TUNED = {
    "lambda_l1": (0, 10),
    "lambda_l2": (0, 100),
    "learning_rate": (0.02, 0.15),
    "max_bin": (31, 255, int),
    "max_depth": (2, 12, int),
    "min_data_in_leaf": (5, 300, int),
    "min_gain_to_split": (0, 1),
    "num_leaves": (4, 96, int),
}


def _judged(fit, metric=roc_auc_score, kind: str = "polars") -> Side:
    """`fit(x, y)` learns from three quarters of the rows, and gives a function from rows to probabilities."""

    def side(path: Path) -> Work:
        table = pl.read_parquet(path)
        x, y, edge = table.drop("target"), table["target"].to_numpy(), len(table) * 3 // 4
        x = {"polars": lambda: x, "pandas": x.to_pandas, "numpy": lambda: x.to_numpy(order="c")}[kind]()
        first, rest = x[:edge], x[edge:]

        def work() -> Quality:
            predict = fit(first, y[:edge])
            return lambda: metric(y[edge:], predict(rest))

        return work

    return side


def _estimator(make, metric=log_loss, kind: str = "numpy") -> Side:
    def fit(x, y):
        model = make().fit(x, y)
        return lambda rows: model.predict_proba(rows)[:, 1]

    return _judged(fit, metric, kind)


def _train(x: pl.DataFrame, y: np.ndarray):
    model = forewarn().train(x.with_columns(target=y), target="target")
    return lambda rows: model.score(rows)["probability"]


def _catboost(x: pl.DataFrame, y: np.ndarray):
    from catboost import CatBoostClassifier

    def prepared(rows: pl.DataFrame):
        return rows.with_columns((~cs.numeric()).cast(pl.String).fill_null("")).to_pandas()

    model = CatBoostClassifier(verbose=False, allow_writing_files=False)
    model.fit(prepared(x), y, cat_features=x.select(~cs.numeric()).columns)
    return lambda rows: model.predict_proba(prepared(rows))[:, 1]


def _abess():
    import abess

    return abess.LogisticRegression(support_size=range(1, 16), thread=0)


def _ebm():
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(interactions=0, n_jobs=-1)


def _each_fold(x: np.ndarray, y: np.ndarray):
    """The same path on each of five folds and then on all rows."""
    for rows in [*(train for train, _ in StratifiedKFold(5).split(x, y)), slice(None)]:
        model = forewarn().StepwiseClassifier(size="all", max_features=15).fit(x[rows], y[rows])
    return lambda rows: model.predict_proba(rows)[:, 1]


def _tuning_loop(x: np.ndarray, y: np.ndarray):
    """As many trials as BoostedClassifier's default, each on three folds, and then eight folds."""
    import lightgbm
    from bayes_opt import BayesianOptimization

    def validated(settings: dict, folds: int) -> dict:
        settings = settings | {"objective": "binary", "metric": "auc", "verbosity": -1}
        stop = [lightgbm.early_stopping(50, verbose=False)]
        return lightgbm.cv(
            settings, lightgbm.Dataset(x, y), 5000, nfold=folds, callbacks=stop, return_cvbooster=True
        )

    search = BayesianOptimization(
        lambda **s: validated(s, 3)["valid auc-mean"][-1], TUNED, random_state=0, verbose=0
    )
    search.maximize(init_points=4, n_iter=8)
    ensemble = validated(search.max["params"], 8)["cvbooster"]
    return lambda rows: np.mean(ensemble.predict(rows), axis=0)


def _encoding(make) -> Side:
    return timing(
        lambda table: make().fit_transform(table.drop(columns="target"), table["target"]), _as_pandas
    )


def _as_pandas(path: Path):
    return pl.read_parquet(path).to_pandas()


def _pandas_row_statistics(table) -> object:
    names = ("mean", "median", "var", "std", "skew", "kurt", "min", "max")
    return [getattr(table, name)(axis=1) for name in names]


def training_case(name: str, make, rows: int) -> Case:
    return Case(
        f"train auto, {name}", make, rows, _judged(_train), "CatBoost", _judged(_catboost), quality="AUC"
    )


def _estimator_case(
    name: str, rows: int, ours: Side, peer_name: str, peer: Side, quality: str = "log loss"
) -> Case:
    return Case(name, NUMBERS, rows, ours, peer_name, peer, quality=quality)


CASES = [
    training_case("table", wide_table, 60_000),
    training_case("table of 1,000 rows", wide_table, 1_000),
    _estimator_case(
        "RidgeLogistic",
        1_000_000,
        _estimator(lambda: forewarn().RidgeLogistic()),
        "scikit-learn",
        _estimator(lambda: make_pipeline(StandardScaler(), LogisticRegression())),
    ),
    _estimator_case(
        "StepwiseClassifier",
        200_000,
        _estimator(lambda: forewarn().StepwiseClassifier(size=15)),
        "abess",
        _estimator(_abess),
    ),
    _estimator_case(
        'StepwiseClassifier, size="cv"',
        200_000,
        _estimator(lambda: forewarn().StepwiseClassifier(max_features=15)),
        "its folds, one by one",
        _judged(_each_fold, log_loss, "numpy"),
    ),
    _estimator_case(
        "AdditiveClassifier",
        40_000,
        _estimator(lambda: forewarn().AdditiveClassifier(), kind="pandas"),
        "EBM",
        _estimator(_ebm, kind="pandas"),
    ),
    _estimator_case(
        "BoostedClassifier",
        40_000,
        _estimator(lambda: forewarn().BoostedClassifier(), roc_auc_score),
        "bayesian-optimization",
        _judged(_tuning_loop, kind="numpy"),
        "AUC",
    ),
    Case(
        "ResponseEncoder",
        wide_table,
        500_000,
        _encoding(lambda: forewarn().ResponseEncoder()),
        "scikit-learn",
        _encoding(TargetEncoder),
    ),
    Case(
        "RowStatistics",
        NUMBERS,
        500_000,
        timing(lambda table: forewarn().RowStatistics().fit_transform(table), _as_pandas),
        "pandas, without the mode",
        timing(_pandas_row_statistics, _as_pandas),
    ),
]

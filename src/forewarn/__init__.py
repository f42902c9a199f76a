"""From a customer event log or table to a backtested model of who is about to leave or buy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forewarn.api.backtesting import backtest as backtest
    from forewarn.api.demo import demo as demo
    from forewarn.api.effect import effect as effect
    from forewarn.api.encoding import encode as encode
    from forewarn.api.features import window_features as window_features
    from forewarn.api.model import Model as Model
    from forewarn.api.model import load as load
    from forewarn.api.results import Results as Results
    from forewarn.api.training import train as train
    from forewarn.errors import InputError as InputError
    from forewarn.errors import InputWarning as InputWarning
    from forewarn.estimators.additive_classifier import AdditiveClassifier as AdditiveClassifier
    from forewarn.estimators.boosted_classifier import BoostedClassifier as BoostedClassifier
    from forewarn.estimators.response_encoder import ResponseEncoder as ResponseEncoder
    from forewarn.estimators.ridge_logistic import RidgeLogistic as RidgeLogistic
    from forewarn.estimators.row_statistics import RowStatistics as RowStatistics
    from forewarn.estimators.stepwise_classifier import StepwiseClassifier as StepwiseClassifier
    from forewarn.logs.reading import read_events as read_events
    from forewarn.logs.tables import Events as Events
    from forewarn.logs.tables import Link as Link
    from forewarn.outcomes.definitions import Cancel as Cancel
    from forewarn.outcomes.definitions import Churn as Churn
    from forewarn.outcomes.definitions import Event as Event
    from forewarn.outcomes.definitions import Exit as Exit
    from forewarn.outcomes.definitions import Labels as Labels
    from forewarn.outcomes.definitions import Total as Total
    from forewarn.simulations.app import simulate_app as simulate_app
    from forewarn.simulations.saas import simulate_saas as simulate_saas
    from forewarn.subscriptions.schema import Subscriptions as Subscriptions

# Each name is imported on first use, so that scoring never pays for scikit-learn or LightGBM.
_HOMES = {
    "AdditiveClassifier": "estimators.additive_classifier",
    "BoostedClassifier": "estimators.boosted_classifier",
    "Cancel": "outcomes.definitions",
    "Total": "outcomes.definitions",
    "Events": "logs.tables",
    "Link": "logs.tables",
    "Subscriptions": "subscriptions.schema",
    "Churn": "outcomes.definitions",
    "Event": "outcomes.definitions",
    "Exit": "outcomes.definitions",
    "InputError": "errors",
    "InputWarning": "errors",
    "Labels": "outcomes.definitions",
    "Model": "api.model",
    "ResponseEncoder": "estimators.response_encoder",
    "Results": "api.results",
    "RidgeLogistic": "estimators.ridge_logistic",
    "RowStatistics": "estimators.row_statistics",
    "StepwiseClassifier": "estimators.stepwise_classifier",
    "backtest": "api.backtesting",
    "demo": "api.demo",
    "effect": "api.effect",
    "encode": "api.encoding",
    "load": "api.model",
    "read_events": "logs.reading",
    "simulate_app": "simulations.app",
    "simulate_saas": "simulations.saas",
    "train": "api.training",
    "window_features": "api.features",
}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'forewarn' has no attribute {name!r}")
        return getattr(import_module(f"forewarn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

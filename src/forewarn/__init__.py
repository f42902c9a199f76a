"""From a customer event log or table to a backtested model of who is about to leave or buy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forewarn.api.demo import demo as demo
    from forewarn.api.encoding import encode as encode
    from forewarn.api.features import window_features as window_features
    from forewarn.api.model import Model as Model
    from forewarn.api.model import load as load
    from forewarn.api.results import Results as Results
    from forewarn.api.training import train as train
    from forewarn.encoding.response_encoder import ResponseEncoder as ResponseEncoder
    from forewarn.encoding.row_statistics import RowStatistics as RowStatistics
    from forewarn.errors import InputError as InputError
    from forewarn.errors import InputWarning as InputWarning
    from forewarn.inputs.events import read_events as read_events
    from forewarn.inputs.simulate import simulate_app as simulate_app
    from forewarn.learners.additive_classifier import AdditiveClassifier as AdditiveClassifier
    from forewarn.learners.boosted_classifier import BoostedClassifier as BoostedClassifier
    from forewarn.learners.ridge_logistic import RidgeLogistic as RidgeLogistic
    from forewarn.learners.stepwise_classifier import StepwiseClassifier as StepwiseClassifier
    from forewarn.timeline.outcomes import Churn as Churn
    from forewarn.timeline.outcomes import Event as Event
    from forewarn.timeline.outcomes import Exit as Exit
    from forewarn.timeline.outcomes import Labels as Labels

# Each name is imported on first use, so that scoring never pays for scikit-learn or LightGBM.
_HOMES = {
    "AdditiveClassifier": "learners.additive_classifier",
    "BoostedClassifier": "learners.boosted_classifier",
    "Churn": "timeline.outcomes",
    "Event": "timeline.outcomes",
    "Exit": "timeline.outcomes",
    "InputError": "errors",
    "InputWarning": "errors",
    "Labels": "timeline.outcomes",
    "Model": "api.model",
    "ResponseEncoder": "encoding.response_encoder",
    "Results": "api.results",
    "RidgeLogistic": "learners.ridge_logistic",
    "RowStatistics": "encoding.row_statistics",
    "StepwiseClassifier": "learners.stepwise_classifier",
    "demo": "api.demo",
    "encode": "api.encoding",
    "load": "api.model",
    "read_events": "inputs.events",
    "simulate_app": "inputs.simulate",
    "train": "api.training",
    "window_features": "api.features",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'forewarn' has no attribute {name!r}")
        return getattr(import_module(f"forewarn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

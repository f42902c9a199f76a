"""`train`, for a log, several tables or a wide table."""

from pathlib import Path
from typing import Any, Unpack

from forewarn.api.inputs.data import Data, check_out, input_of
from forewarn.api.inputs.datasets import dataset_of, saved_keywords
from forewarn.api.model import Model
from forewarn.errors import InputError, flag
from forewarn.fitted.rule import rule_from
from forewarn.outcomes.definitions import Outcome
from forewarn.progress import announce
from forewarn.spec import groups
from forewarn.spec.checking import part
from forewarn.spec.commands import Train
from forewarn.spec.help import explained
from forewarn.spec.project import resolved
from forewarn.training.effort import Effort, parse_seconds
from forewarn.workflows.training import trained

_ONLY_FOR = {"stepwise": groups.StepwiseSearch, "boosted": groups.Tuning}


@explained(Train)
def train(data: Data | None = None, outcome: Outcome | None = None, **keywords: Unpack[Train]) -> Model:
    """Fit and backtest a model of `outcome` on a log or several tables, or of `target=` on a wide table.

    `data` is a path, glob, folder, database URL or frame, the result of `read_events`, or a dictionary of
    `Events` and `Subscriptions` by name.
    """
    spec = resolved("train", keywords, data)
    effort, outputs = effort_of(spec), _outputs(spec)
    dataset = dataset_of(input_of(spec), outcome, spec, effort.seed)
    model = Model(trained(dataset, effort, saved_keywords(spec)))
    if outputs:
        model.save(outputs[0])
        announce("Drawing the report")
        model.results.save(outputs[1])
    return model


def effort_of(spec: dict[str, Any]) -> Effort:
    model = spec.get("model", "auto")
    for kind, group in _ONLY_FOR.items():
        for name in part(spec, group) if model not in ("auto", kind) else ():
            raise InputError(f"{flag(name)} is for the {kind} model, and --model is {model}. Leave it out.")
    settings = part(spec, Effort)
    settings.update(rule=rule_from(**part(spec, groups.Flagging)), budget=parse_seconds(spec.get("budget")))
    return Effort(**settings)


def report_beside(model: Any) -> Path:
    return Path(model).with_suffix(".html")


def _outputs(spec: dict[str, Any]) -> list[Path]:
    """The model's file and its report, if they are asked for. They are checked before the work starts."""
    if "out" not in spec:
        return []
    check_out(spec["out"], spec, table=False)
    model, report = Path(spec["out"]), report_beside(spec["out"])
    if report == model:
        raise InputError(f"The report would overwrite the model {model}. End --out with .forewarn.")
    check_out(report, spec, table=False)
    return [model, report]

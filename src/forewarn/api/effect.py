"""`effect`: whether contacting customers worked, from a model's scores or from any table of an experiment."""

from typing import Any, Unpack

from forewarn.api.inputs.data import Data, check_out, file_options, input_of, open_each, open_table
from forewarn.api.scoring import open_scored_log
from forewarn.campaigns.effect import Effect
from forewarn.campaigns.from_scores import effect_on_log, effect_on_table, first_flags
from forewarn.campaigns.from_table import TableExperiment
from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import write_frames
from forewarn.spec.campaigns import Comparing, ModelEffect, TableEffect
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import TableInput
from forewarn.spec.help import explained
from forewarn.spec.project import resolved


@explained(TableEffect)
def effect(data: Data | None = None, **keywords: Unpack[TableEffect]) -> Effect:
    """Compare the outcome in each group of a table with that in its control group."""
    spec = resolved("effect", keywords, data)
    check_only(spec, "a table with no model", TableEffect)
    if not {"target", "treatment"} <= spec.keys():
        raise InputError("Give --target and --treatment for a table, or else a model, its data and --scores.")
    check_out(spec.get("out"), spec)
    files = file_options(spec)
    experiment = TableExperiment(**part(spec, TableExperiment))
    return _written(experiment.effect(open_table(input_of(spec), files), files), spec)


def model_effect(model: FittedModel, spec: dict[str, Any]) -> Effect:
    check_only(spec, "a model", ModelEffect)
    if "scores" not in spec:
        raise InputError("Give --scores, the files that score wrote with --control.")
    if model.rule is None:
        raise InputError(f"A model of {len(model.classes)} classes flags nobody, so it has no campaign.")
    check_out(spec.get("out"), spec)
    data, inputs, force = input_of(spec), model.inputs, spec.get("force", False)
    scores, worth = open_each(spec["scores"]), model.worth_for(spec.get("worth"))
    if isinstance(inputs, LogInputs):
        flags = first_flags(scores, inputs.schema.customer, dated=True)
        log, reader = open_scored_log(data, inputs, [], [], spec, worth)
        return _written(effect_on_log(log, reader, flags, force), spec)
    check_only({name: None for name in spec if name != "scores"}, "a model of a table", TableInput, Comparing)
    if not inputs.identifiers:
        raise InputError("This model's table has no identifier column, so scores cannot be joined to it.")
    flags, files = first_flags(scores, inputs.identifiers[0], dated=False), file_options(spec, inputs.options)
    raw = open_table(data, files)
    return _written(effect_on_table(raw, inputs, model.classes, flags, worth, files, force), spec)


def _written(found: Effect, spec: dict[str, Any]) -> Effect:
    if "out" in spec:
        write_frames([found.arms], spec["out"])
    return found

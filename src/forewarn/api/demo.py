"""The whole job on a simulated business."""

from pathlib import Path
from typing import Literal

from forewarn.api.inputs.data import check_out
from forewarn.api.model import Model
from forewarn.api.training import train
from forewarn.errors import InputError, check_choice
from forewarn.io.outputs import atomic, write_frames
from forewarn.outcomes.definitions import Exit
from forewarn.progress import announce
from forewarn.simulations.app import simulate_app
from forewarn.simulations.saas import simulate_saas
from forewarn.spec.types import PathName

_RESULTS = {"model": "model.forewarn", "report": "model.html", "scores": "scores.csv"}
FILES = {"app": {"log": "events.parquet"} | _RESULTS, "saas": {"project": "churn.toml"} | _RESULTS}

_PROJECT = """\
predict = "cancel"
horizon = ["30d", "90d"]
customer = "account_id"
customers = "accounts.parquet"
out = "model.forewarn"

[tables.subscriptions]
kind = "subscriptions"
source = "subscriptions.parquet"
start = "start_date"
end = "end_date"
notice = "notice_date"
amount = "mrr"
term = "billing"
where = "plan <> 'trial'"

[tables.usage]
source = "usage.parquet"
via = { source = "users.parquet", on = "user_id" }

[tables.invoices]
source = "invoices.parquet"
time = "issued_at"
event = "status"

[tables.tickets]
source = "tickets.parquet"
time = "opened_at"
event = "priority"
known = { rating = "rated_at" }

[score]
top = 100
reasons = 3
out = "scores.csv"
"""


def demo(
    out: PathName = "forewarn-demo",
    customers: int | None = None,
    seed: int = 0,
    business: Literal["app", "saas"] = "app",
) -> Model:
    """Simulate a business, then write its data, a model, its report and its scores in the folder `out`.

    The "app" has one log of events, and the model is of who exits within a week. The "saas" business has
    subscriptions and five more tables, and the model is of who cancels within 30 and 90 days.
    """
    check_choice("The demo", business, FILES)
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Change --out.") from None
    source, saved, _, scores = paths = [Path(out, name) for name in FILES[business].values()]
    for path in paths:
        check_out(path, {}, table=False)
    announce("Simulating a business")
    if business == "app":
        write_frames([simulate_app(customers or 8_000, seed=seed)], source)
        model = train(source, Exit("exit", "7d"), seed=seed, out=saved)
        model.score(source, reasons=3, out=scores)
        return model
    for name, table in simulate_saas(customers or 3_000, seed=seed).items():
        write_frames([table], Path(out, f"{name}.parquet"))
    with atomic(source) as draft:
        draft.write_text(_PROJECT, encoding="utf-8")
    model = train(config=source, seed=seed)
    model.score(config=source)
    return model

from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from samples import log_model, table_model

from forewarn.columns.durations import DAY
from forewarn.features.measures import ANY, Feature, stream_of, table_stream
from forewarn.scoring.reasons.topics import plainness, topics_of
from forewarn.subscriptions.schema import SubscriptionSchema


def topics(model):
    fitted = model.fitted
    columns = fitted.scorer.columns(*fitted.scorer.blends)
    found = topics_of(fitted.inputs, fitted.scorer.derived, columns, fitted.readings)
    assert sorted(name for topic in found for name in topic.columns) == sorted(columns)
    return {topic.name: topic for topic in found}


def test_codes_and_parts_of_a_column_are_its_topic():
    found = topics(table_model())
    assert set(found) <= {"plan", "age", "city", "spend", "joined"}
    assert found["city"].sources == ("city",)
    assert len(found["city"].columns) > 1


def test_bills_belong_to_the_renewal_and_activity_to_the_table_that_has_most_of_it():
    week, inputs = 7 * DAY, log_model().fitted.inputs
    streams = {
        table_stream("invoices"): "renewal and billing cycle",
        table_stream("invoices", "invoices.paid"): "renewal and billing cycle",
        table_stream("invoices", "invoices.failed"): "failed invoices",
        table_stream("usage"): "usage events",
        ANY: "usage events",
    }
    subscriptions = SubscriptionSchema("plans", "id", "from", "to", None, None, "term", None, None, 0, "UTC")
    inputs = replace(
        inputs,
        features=tuple(Feature(stream, "count", week) for stream in streams),
        schema=replace(
            inputs.schema, tables=tuple(SimpleNamespace(name=name) for name in ("usage", "invoices"))
        ),
        recent_rates={"usage.login": 50.0, "usage.edit": 40.0, "invoices.paid": 10.0},
        subscriptions=subscriptions,
    )
    expected = dict(zip((feature.name for feature in inputs.features), streams.values()))
    expected["plans_renewal"] = "renewal and billing cycle"
    found = topics_of(inputs, (), expected, dict.fromkeys(expected, ""))
    assert {column: topic.name for topic in found for column in topic.columns} == expected
    assert [plainness(feature, inputs) for feature in inputs.features] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("table", "one", "several"),
    [
        ("invoices", "invoice", "invoices"),
        ("deliveries", "delivery", "deliveries"),
        ("searches", "search", "searches"),
        ("usage", "usage event", "usage events"),
        ("status", "status event", "status events"),
    ],
)
def test_a_table_that_is_named_for_its_rows_needs_no_word_for_events(table, one, several):
    assert Feature(table_stream(table), "recency", DAY).reading == f"days since the last {one}"
    assert Feature(table_stream(table), "count", DAY).reading == f"{several} over the last day"


def test_one_type_of_event_is_one_topic_under_the_users_name():
    visits, urgent, week = stream_of("visit"), table_stream("tickets", "tickets.urgent"), 7 * DAY
    features = (
        *(Feature(visits, measure, week) for measure in ("share", "recency", "count")),
        *(Feature(ANY, measure, week) for measure in ("recency", "count")),
        Feature(ANY, "sum", week, column="amount"),
        Feature(urgent, "count", week),
    )
    inputs = replace(log_model().fitted.inputs, features=features)
    readings = {feature.name: feature.reading for feature in features}
    found = topics_of(inputs, (), readings, readings, {"visit": "shop visit", "amount": "spend"})
    assert [topic.name for topic in found] == [
        "shop visit events",
        "time since the last activity",
        "frequency of activity",
        "spend",
        "urgent tickets",
    ]
    assert [name.split("_")[1] for name in found[0].sources] == ["count", "recency", "share"]

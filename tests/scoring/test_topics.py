from msgspec.structs import replace
from samples import log_model, table_model

from forewarn.columns.durations import DAY
from forewarn.features.measures import ANY, Feature, stream_of, table_stream
from forewarn.scoring.reasons.topics import topics_of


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
        "urgent tickets events",
    ]
    assert [name.split("_")[1] for name in found[0].sources] == ["count", "recency", "share"]

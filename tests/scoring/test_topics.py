from samples import log_model, table_model

from forewarn.scoring.topics import topics_of


def topics(model, names=None):
    fitted = model.fitted
    columns = fitted.scorer.columns(*fitted.scorer.blends)
    found = topics_of(fitted.inputs, fitted.scorer.derived, columns, fitted.readings, names)
    assert sorted(name for topic in found for name in topic.columns) == sorted(columns)
    return {topic.name: topic for topic in found}


def test_codes_and_parts_of_a_column_are_its_topic():
    found = topics(table_model())
    assert set(found) <= {"plan", "age", "city", "spend", "joined"}
    assert found["city"].sources == ("city",)
    assert len(found["city"].columns) > 1


def test_one_type_of_event_is_one_topic_under_the_users_name():
    found = topics(log_model(), {"visit": "shop visit", "amount": "spend"})
    assert {"shop visit events", "spend", "time since the last activity"} <= set(found)
    measures = [name.split("_")[1] for name in found["shop visit events"].sources]
    assert measures.index("count") < measures.index("share")

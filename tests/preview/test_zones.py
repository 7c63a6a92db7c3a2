"""`zone_in` on a time that is computed."""

import pytest

from tests.engine.test_zones import mapped

SAMPLE = "id,text\nsummer,2024-03-31 23:30\nwinter,2024-01-01 00:00\n"


@pytest.mark.parametrize(
    "way, hours",
    [
        ("from: $.text, transform: [{step: clock@1}]", ("06", "08")),
        ("step: clock@1, from: {t: $.text}", ("06", "08")),
        ("expr: CAST($.text AS TIMESTAMP)", ("06", "08")),
        ("recipe: later, from: {t: $.text}", ("07", "09")),
    ],
)
def test_the_result_is_a_wall_clock_and_a_time_with_an_offset_fails(open_model, way, hours):
    model = mapped(f"{way}, zone_in: America/Los_Angeles")
    shown = open_model({"model.yaml": model, "samples/log.csv": SAMPLE}).preview("event")
    expected = [f"2024-04-01 {hours[0]}:30:00", f"2024-01-01 {hours[1]}:00:00"]
    assert [at for _, at in shown.rows] == expected
    sample = SAMPLE + "offset,2024-01-01 00:00+02:00\n"
    shown = open_model({"model.yaml": model, "samples/log.csv": sample}).preview("event")
    assert [(row.key, row.rule) for row in shown.bad_rows] == [("offset", "at_cast")]

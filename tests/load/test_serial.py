import pytest

from tests.load.trials import rows_of, trial


@pytest.mark.parametrize(
    ("served", "mix", "flags"),
    [
        ("serial", "read", ("serial",)),
        ("agents", "write", ("serial by agent",)),
        ("reads", "write", ("serial writes",)),
        ("reads", "read", ()),
        ("all", "write", ()),
        ("", "write", ()),
    ],
)
def test_a_rate_says_where_the_calls_were_served_one_at_a_time(served, mix, flags):
    rows = rows_of([trial(mix=mix)], served=served, mixes=[mix]).values()
    assert [row.facts.flags for row in rows if row.metric in ("max_rate_per_s", "throughput_per_s")] == [flags] * 2

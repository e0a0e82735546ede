"""Two runs at once in one home."""

from contextlib import contextmanager

from memcurve.home import Home
from memcurve.other_runs import measuring


@contextmanager
def going(home, run):
    with home.occupy(run), measuring(home, run) as others_were_going:
        yield others_were_going


def test_each_of_two_runs_notices_the_other_for_as_long_as_they_overlap(tmp_path):
    home = Home(tmp_path)
    with going(home, "first") as first:
        with home.occupy("a-deletion"):
            assert not first()
        with going(home, "second") as second:
            assert first() and second() and second()
        assert [first(), first()] == [True, False]
        with going(home, "between-two-looks"):
            pass
        assert [first(), first()] == [True, False]

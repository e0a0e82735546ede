import pytest

from tests.load.trials import STAGE, rows_of, trial
from tests.reading.asked import task


@pytest.mark.parametrize(("questions", "repeats"), [(20, True), (200, False)])
def test_a_rate_says_how_many_of_its_reads_were_repeats(questions, repeats):
    asked = [task(stage=STAGE, question_id=str(number)).query for number in range(questions)]
    rows = rows_of([*asked, trial(mix="read", kinds="r" * 200)], mixes=["read"])
    rates = [row for row in rows.values() if row.metric in ("max_rate_per_s", "throughput_per_s")]
    assert len(rates) == 2
    for row in rates:
        assert ("repeated questions" in row.facts.flags) == repeats
        assert ("180 of the trial's 200 reads were repeats" in row.note) == repeats

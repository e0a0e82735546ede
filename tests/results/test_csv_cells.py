from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcurve_results.bundle import Bundle, guard, unguard, write_bundle
from memcurve_results.database import Database
from tests.results.test_storage import store_small_run


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "'=1", "-"])
def test_a_formula_stays_text(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-3", "-0.5", "+2", "-1e-07", "class=a", "'quoted'", "'-3", ""])
def test_numbers_and_plain_text_are_untouched(text):
    assert guard(text) == text


@given(st.text("'=-+@ \t1e.a"))
def test_unguard_is_the_exact_inverse(text):
    assert unguard(guard(text)) == text


def test_any_note_comes_back_from_measurements_csv(tmp_path):
    with Database.at(tmp_path / "results.sqlite") as database:
        stored = store_small_run(database)
        row = stored.measurements()[0]
        stored.add_measurements([replace(row, value=-1.5, note=note) for note in ("=A1", "a\rb", "x" * 200_000)])
        write_bundle(stored, tmp_path)
        assert Bundle(tmp_path).measurements() == stored.measurements()
    lines = (tmp_path / "measurements.csv").read_text().splitlines()
    assert any(",-1.5," in line and ",'=A1," in line for line in lines)

from itertools import count

import pytest

from memcurve_contract.paging import paged


def test_a_list_goes_on_past_empty_pages_and_under_a_cursor_that_stays_the_same():
    pages = iter([([1, 2], "scroll"), ([], "scroll"), ([3], "scroll"), ([4], None)])
    assert list(paged(lambda _: next(pages), OverflowError, most_pages=4)) == [1, 2, 3, 4]


def test_pages_that_go_round_are_an_error():
    with pytest.raises(OverflowError):
        list(paged({None: ([1], "a"), "a": ([2], "b"), "b": ([3], "a")}.get, OverflowError))


@pytest.mark.parametrize(
    ("items", "limit"), [([], {"most_pages": 5}), ([], {"most_items": 4}), ([0, 0], {"most_items": 9})]
)
def test_ever_new_pages_end_at_the_limit(items, limit):
    cursors = count()
    with pytest.raises(OverflowError):
        list(paged(lambda _: (items, next(cursors)), OverflowError, **limit))
    assert next(cursors) == 5

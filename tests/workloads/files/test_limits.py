import gzip
import json
import lzma
import tracemalloc
from pathlib import Path

import pytest

from memcurve_workloads.files import limits
from tests.workloads.files.samples import altered, longmemeval_instance, said, texts, workbook, zipped

BOOK = workbook(Notes=[["text"], ["a"]])


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[3] / "docs/own-data.md").read_text().partition("## Limits")[2]
    for name, value in vars(limits).items():
        if name.endswith("_BYTES"):
            assert (f" {value // 10**9} GB" if value >= 10**9 else f" {value // 10**6} MB") in manual
        elif name.isupper():
            assert f" {value:,} " in manual


@pytest.mark.parametrize("save", [lambda text: f"text\n{text}\n", lambda text: [said("user", text)]])
def test_a_text_may_reach_the_limit_but_not_pass_it(load, refusal, save):
    longest = "a" * limits.TEXT_CHARACTERS
    assert texts(load(save(longest))) == [longest]
    assert "the text has 4,000,001 characters" in refusal(save(longest + "a"))


def test_a_data_sets_text_has_the_same_limit(refusal):
    assert "at most 4000000" in refusal([longmemeval_instance(question="a" * (limits.TEXT_CHARACTERS + 1))])


def test_nesting_may_reach_the_limit_and_brackets_in_strings_do_not_count(load, refusal):
    def nested(depth):
        return '{"text": ' + json.dumps('\\"[' * 400_000 + "\\") + ', "x": ' + "[\n" * depth + "]" * depth + "}"

    assert load(nested(limits.NESTING - 1)).lengths == (1,)
    assert "line 1: lists and objects are nested over 200 deep" in refusal(nested(limits.NESTING))
    assert "nested over 200 deep" in refusal(nested(100_000))


def test_a_file_over_the_limit_is_refused_unread(refusal, tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "over 32 GB" in refusal(tmp_path / "sparse")


@pytest.mark.parametrize(
    ("limit", "make", "message"),
    [
        ("ROW_CHARACTERS", lambda n: "text\n" + "a" * n, "line 2: this row is over"),
        ("ROW_CHARACTERS", lambda n: 'id,text\n1,"open\n' + "2,b\n" * (n // 4), "line 2: this row is over"),
        ("ITEM_CHARACTERS", lambda n: '{"text": "a"}\n{"text": "' + "a" * n, "line 2: this item is over"),
        ("ITEM_VALUES", lambda n: '{"text": "a", "x": [' + '"",' * (n // 3), "line 1: this item has over"),
        ("ANY_RATIO_UP_TO_BYTES", lambda n: gzip.compress(b"\n" * n), "over 200 times its size"),
        ("ANY_RATIO_UP_TO_BYTES", lambda n: zipped({"conversations.json": " " * n}), "over 200 times its size"),
        ("ANY_RATIO_UP_TO_BYTES", lambda n: lzma.compress(b"\n" * n), "over 200 times its size"),
        ("FILE_BYTES", lambda n: gzip.compress(b"\n" * n), "the limit for a file"),
        ("WORKBOOK_BYTES", lambda n: altered(BOOK, "<sheetData>", "<sheetData>" + " " * n), "limit for a workbook"),
        ("ITEM_VALUES", lambda n: altered(BOOK, "<sheetData>", "<sheetData>" + "<a/>" * (n // 4)), "to hold at once"),
    ],
)
def test_a_file_far_over_a_limit_is_refused_in_less_memory_than_it_fills(
    refusal, monkeypatch, tmp_path, limit, make, message
):
    size, path = 20_000_000, tmp_path / "large"
    content = make(size)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    monkeypatch.setattr(limits, limit, 50_000)
    tracemalloc.start()
    try:
        assert message in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


def test_limits_on_a_row_or_an_item_start_again_with_each(load, monkeypatch):
    for limit in ("ROW_CHARACTERS", "ITEM_CHARACTERS", "ITEM_VALUES"):
        monkeypatch.setattr(limits, limit, 50)
    assert load("text\n" + "a\n" * 100).lengths == load('{"text": "a"}\n' * 100).lengths == (100,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "has a DOCTYPE"),
        ("<sheetData>", "<sheetData>" + "<a>" * 201, "nested over 200 deep"),
        ('<row r="2">', '<row r="2">' + "<c/>" * 100_001, "a row of over 100,000 values"),
        ('<row r="2">', '<row r="999999999999">', "goes past row 1,048,576"),
    ],
    ids=["doctype", "nesting", "wide row", "far row"],
)
def test_a_small_workbook_that_would_fill_memory_or_never_end_is_refused(refusal, old, new, message):
    assert message in refusal(altered(BOOK, old, new))

import gzip
import hashlib
import json
import lzma
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memcurve_workloads.files import records
from memcurve_workloads.model import WorkloadError
from tests.workloads.files.samples import history, texts

TEXTS = ['Inês said "olá", twice', "5 €;\nthen more"]
CSV = 'id,text\n1,"Inês said ""olá"", twice"\n2,"5 €;\nthen more"\n'
ITEMS = [{"id": number, "text": text} for number, text in enumerate(TEXTS, 1)]
LINES = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in ITEMS)


def delimited(delimiter):
    return CSV.replace("id,", f"id{delimiter}").replace(',"', f'{delimiter}"')


SAVED_FORMS = {
    "csv": CSV,
    "no last line break": CSV.rstrip(),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "xz": lzma.compress(CSV.encode()),
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "semicolons": "sep=;\n" + delimited(";"),
    "tabs": delimited("\t"),
    "spaces after commas": delimited(", "),
    "header case": CSV.replace("id,text", " ID,Text "),
    "title rows": "[Export] of notes\nformat,text\n\n" + CSV,
    "blank rows": CSV.replace("\n2", "\n\n,\n2") + "\n",
    "repeated header": CSV.replace("\n2", "\n\ufeffid,text\n2"),
    "trailing delimiters": CSV.replace('"\n', '",\n'),
    "json lines": LINES,
    "json lines from powershell": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "json array": json.dumps(ITEMS, indent=2),
    "indented objects": "\n".join(json.dumps(item, indent=2) for item in ITEMS),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_reads_the_same_however_it_was_saved(load, form):
    assert texts(load(SAVED_FORMS[form])) == TEXTS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("windows-1250", "Zażółć gęślą"),
        ("cp1254", "Güneş doğdu"),
        ("mac_roman", "Café à Genève"),
        ("windows-1252", "Inês, 5 €"),
        ("shift_jis", "東京の天気"),
    ],
)
def test_another_encoding_is_refused_with_its_line_until_it_is_named(load, refusal, encoding, text):
    events, asked = f"text\nplain\n{text}\n".encode(encoding), f'question,evidence\n"{text}",2\n'.encode(encoding)
    assert "events, line 3: this is not UTF-8" in refusal(events) and "--encoding" in refusal(events)
    assert "asked, line 2: this is not UTF-8" in refusal("text\na\nb\n", asked)
    workload = load(gzip.compress(events), asked, encoding=encoding)
    assert (texts(workload)[1], workload.questions(2, None)[0].text) == (text, text)
    assert "encoding" in workload.provenance.details


@pytest.mark.parametrize(("saved", "named"), [("utf-16-le", "utf-16le"), ("utf-32-be", "utf-32-be")])
def test_wide_text_with_no_mark_is_read_only_by_name(load, refusal, saved, named):
    assert "--encoding" in refusal("text\na\n".encode(saved))
    assert texts(load(CSV.encode(saved), encoding=named)) == TEXTS


@pytest.mark.parametrize("size", [1, 2, 3, 7])
@pytest.mark.parametrize("form", ["crlf", "json lines from powershell", "json array", "indented objects"])
def test_a_file_reads_the_same_wherever_its_chunks_end(load, monkeypatch, form, size):
    monkeypatch.setattr(records, "_CHUNK", size)
    assert texts(load(SAVED_FORMS[form])) == TEXTS
    assert texts(load([{"x": [True, None, -1.5e-9], "text": "😀" * 9}] * 2)) == ["😀" * 9] * 2


@pytest.mark.parametrize(("delimiter", "text"), [(",", "Hello\nThanks, Rui"), ("\t", "def f():\n\treturn 1")])
def test_a_quoted_text_may_have_the_delimiter_on_each_line(load, delimiter, text):
    assert texts(load(f'id{delimiter}text\n1{delimiter}"{text}"\n')) == [text]


def test_a_single_column_needs_no_quoting(load):
    assert texts(load('text\nsalt, pepper; oil\n"two\nlines"\n')) == ["salt, pepper; oil", "two\nlines"]


def test_what_was_skipped_or_assumed_is_counted(load):
    repairs = load("Notes\nid,text,mood\n1,café,glad\n\n2,tea\n").provenance.repairs
    expected = {
        "lines above the header skipped": 1,
        "blank rows skipped": 1,
        "short rows filled with empty cells": 1,
        'values in the events\' column "mood", ignored': 1,
    }
    assert expected.items() <= repairs.items()


@pytest.mark.parametrize("save", [lambda text: f"id,text\n1,{text}\n", lambda text: [{"text": text}]])
def test_nul_and_very_long_texts_survive(load, save):
    text = "a\0é😀" * 400_000
    assert texts(load(save(text))) == [text]


def test_lone_surrogates_are_mended_and_counted(load):
    workload = load(rb'{"text": "a\ud83d\u0041 \uDC00 \\ud800 \ud83d\ude00"}')
    assert texts(workload) == ["a\ufffdA \ufffd \\ud800 😀"]
    assert workload.provenance.repairs["lone surrogates replaced by U+FFFD"] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "the file is empty"),
        (b"\xef\xbb\xbf", "the file is empty"),
        ("[]", "holds no events"),
        ("id,text\n", "holds no events"),
        ("id,body\n1,a\n", 'no header row with a column "text"; the file begins "id,body'),
        ("text,Text\na,b\n", 'line 1: two columns are named "text"'),
        ("Title\nid,text\n1,salt, pepper\n", "line 3: the header has 2 cells and this row 3"),
        ("text,session\na,1\nsalt, pepper,\n", "line 3: the header has 2 cells and this row 3"),
        ("text,session\nsalt, pepper,\na,1\n", "line 3: the header has 2 cells and this row 2 (the first row has 3)"),
        ("text,session\na,1\nExported today\n", "line 3: the header has 2 cells and this row 1"),
        ('id,text\n1,"a\nb"\n2,"cut sho', "line 4: a quotation mark is unmatched"),
        ("text,id,time\na,1,2025-01-01\nb,2", "line 3: the file ends in the middle"),
        ('{"text": "a"}\n\n{"text": b}\n', "line 3: this is not valid JSON"),
        ('{"text": "a"\n{"text": "b"}\n', "line 1: this is not valid JSON"),
        ('{"text": "a"}\n{"text": "cut sho', "line 2: the file ends in the middle"),
        ('[{"text": "a"}, {"text": "b"', "item 2: the file ends in the middle"),
        ('[{"text": "a"}]\n{"text": "b"}', "not valid JSON"),
        ('["a"]', "item 1: this is not an object"),
        ('{"text": "a"}\n7', "line 2: this is not an object"),
        ('{"text": ' + "[" * 199 + "]" * 199 + "}", "line 1: text holds a list"),
        ('{"text": "a", "id": 1e9999999999999999999999}', "line 1: a number has thousands of digits"),
        ('{"text": NaN}', "line 1: this is not valid JSON (NaN"),
        (
            '[{"text": "a"},\n{"text": "b"}\n{"text": "c"}]',
            "item 3: this is not valid JSON (Expecting ','",
        ),
        ('{\n"id": 1,\n"text": "cut sho', "line 3: the file ends in the middle"),
        ('[{\n"id": 1,\n"text":\n', "item 1: the file ends in the middle of its JSON, on line 3"),
        ('[{"text": "a"}', "the file ends in the middle"),
        ('{"text": "' + "1" * 5000 + '"}\n{"id": ' + "1" * 5000 + "}", "line 2: a number has thousands of digits"),
        ('{"events": [{"text": "a"}]}', 'line 1: there is no "text" among "events"'),
        ('id\ttext\n1\t"Big, he said\n2\tnext\n3\tit is 27"\n4\tlast\n', "line 2: a quotation mark opens a cell"),
        ('text\tagent\n"Big\tana\n\nit is 27"\trui\n', "line 2: a quotation mark opens a cell that runs over 3"),
        ('id,text\nk9,"Big\nk10,it is 27"\n', "line 2: a quotation mark opens a cell"),
        (CSV.encode("utf-32"), "it is UTF-32"),
        (b"PK\x03\x04\x14\0", "zip data is cut short"),
        (lzma.compress(CSV.encode())[:-40], "xz data is cut short"),
        (gzip.compress(CSV.encode())[:-12], "gzip data is cut short"),
        ("text\nolá\n".encode() + "olá\n".encode("cp1252"), "line 3: this is not UTF-8"),
        ("text\nшлицы\n".encode("cp1251"), "line 2: this is not UTF-8"),
        (CSV.encode("utf-16")[:-1], "not UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_bad_file_is_refused_with_its_place_and_leaves_nothing(refusal, tmp_path, content, message):
    refused = refusal(content)
    assert refused.startswith(str(tmp_path / "events"))
    assert message in refused
    assert not list(tmp_path.glob("scratch/*"))


def test_what_is_not_a_file_is_refused(refusal, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "no such file" in refusal(tmp_path / "absent")
    assert "absent: there is no such file" in refusal(CSV, tmp_path / "absent")
    assert "this is a pipe" in refusal(tmp_path / "pipe")


def test_an_unusable_scratch_folder_is_named(refusal, tmp_path):
    (tmp_path / "scratch").touch()
    assert "scratch: cannot keep a working copy" in refusal(CSV)


@pytest.mark.parametrize(("name", "shown"), [("locomo10.json", "locomo10.json"), ("synthetic", "synthetic (file)")])
def test_a_users_file_goes_by_its_name_and_never_passes_for_another_workload(load, tmp_path, name, shown):
    (tmp_path / name).write_bytes(CSV.encode())
    provenance = load(tmp_path / name).provenance
    assert (provenance.name, provenance.kind) == (shown, "user")
    assert provenance.details == {"file": name, "sha256": hashlib.sha256(CSV.encode()).hexdigest()}


@pytest.mark.slow
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(SAVED_FORMS.values())), st.integers(0, 90), st.integers(0, 9), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(load, content, at, cut, noise):
    data = content.encode() if isinstance(content, str) else content
    try:
        workload = load(data[:at] + noise + data[at + cut :])
    except WorkloadError as error:
        assert "\n" not in str(error)
    else:
        assert all(event.text.strip().encode() for event in history(workload))
        workload.close()

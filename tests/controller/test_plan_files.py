import json
import re
import textwrap

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memcurve.errors import InputError
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import PlanSource
from memcurve.plans.text import PlanText
from memcurve.server.problems import RefusedError
from tests.server.servers import idle_api

PLAN = """\
workload: relatório.csv
stages: [1000, 10000]
seed: 7
options:
  idle_s: 0.5
  day_first: false
systems:
  - name: next
    command: [./server, "{port}"]
    env:
      Mode: 'São Paulo'
"""
JSON = json.dumps(yaml.safe_load(PLAN), indent=2, ensure_ascii=False)


def curly(text):
    return re.sub("'(.*?)'", "\u2018\\1\u2019", re.sub('"(.*?)"', "\u201c\\1\u201d", text))


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "tabs after colons and at the ends": lambda text: text.replace(": ", ":\t").replace("\n", "\t\n\t\n").encode(),
    "key case": lambda text: text.replace("systems", "SYSTEMS").replace("day_first", "dayFirst").encode(),
    "key spaces": lambda text: text.replace("idle_s", "Idle S ").replace("day_first", "day-first").encode(),
    "a quoted number": lambda text: text.replace(" 7", ' "7"').encode(),
    "a number with a point": lambda text: text.replace(" 7", " 7.0").encode(),
    "document markers": lambda text: f"---\n{text}\n---\n".encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "plan").write_bytes(content if isinstance(content, bytes) else content.encode())
        return PlanSource(tmp_path / "plan", {}).plan()

    return read


@pytest.mark.parametrize("text", [PLAN, JSON], ids=["YAML", "JSON"])
@pytest.mark.parametrize("way", SAVED)
def test_a_plan_reads_the_same_however_it_was_saved(read, text, way):
    plan = read(SAVED[way](text))
    assert plan == read(PLAN)
    assert (plan.systems[0].env, plan.options.day_first, plan.seed) == ({"Mode": "São Paulo"}, False, 7)


PASTED = {
    "not UTF-8 text. Save the plan as UTF-8": lambda text: text.encode("cp1252"),
    "not UTF-8 text": lambda text: text.encode("utf-16-be"),
    "no-break space where": lambda text: text.replace("  ", "\xa0\xa0"),
    "no-break space": lambda text: text.replace(": ", ":\xa0"),
    "curly quotes quote nothing": curly,
    "// starts no comment": lambda text: text.replace("\n", "\n// as agreed: quick\n", 1),
    "Markdown fence": lambda text: f"```yaml\n{text}\n```\n",
}


@pytest.mark.parametrize("text", [PLAN, JSON], ids=["YAML", "JSON"])
@pytest.mark.parametrize("cause", PASTED)
def test_what_a_word_processor_or_a_chat_adds_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=rf"plan, line \d+: .*{cause}"):
        read(PASTED[cause](text))


def test_json_may_be_indented_with_tabs(read):
    assert read(json.dumps(yaml.safe_load(PLAN), indent="\t")) == read(PLAN)


WORDING = "Say \u201chello\u201d, \u2018twice\u2019.\n// keep this\n```sh\n\tmake\tall\n```\n\xa0\xa010\xa0km\n"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("|\n" + textwrap.indent(WORDING, "      "), WORDING),
        (json.dumps(WORDING, ensure_ascii=False), WORDING),
        ("Say \u201chello\u201d\tin 10\xa0km\n      // and go", "Say \u201chello\u201d\tin 10\xa0km // and go"),
        ("\u201cAlways\u201d is too strong", "\u201cAlways\u201d is too strong"),
        ("'\u201ca\tb\u201d'", "\u201ca\tb\u201d"),
        ("//server/share", "//server/share"),
        ("1.10", "1.10"),
    ],
)
def test_a_value_is_read_as_it_was_written(read, written, meant):
    (entry,) = read(f"systems:\n  - use: recent\n    env:\n     A: {written}").systems
    assert entry.env == {"A": meant}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("systems:\n  - name: mine\n    use:\n", "line 3: use has no value"),
        ("systems:\n  - use:  # later\n  - recent", "line 2: use has no value"),
        ("systems: [{name: mine, use}]", "line 1: use has no value"),
        ("systems: [{use: }]", "line 1: use has no value"),
        ("systems:\n  - name:\n    use: recent", "line 2: name has no value"),
        ("systems:\n  - recent\n  -\nk: 5", "line 3: this `-` has no value"),
        ("systems:\n  - name: both\n    fuse:\n      -\n      - recent", "line 4: this `-` has no value"),
        ("systems:\n  - {use: recent, params: {window: }}", "line 2: window has no value"),
        ("systems: [recent]\nstages:\nk: 5", "line 2: stages has no value"),
        ("systems: [recent]\nworkload: a.csv\nquestions:", "line 3: questions has no value"),
        ("systems: [recent]\nmodels:\n  cap:\n", "line 3: cap has no value"),
        ("systems: [recent]\nbudget:\n  ram:\n  disk: 1GB", "line 3: ram has no value"),
    ],
)
def test_a_blank_is_neither_null_nor_a_default(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("null", ["null", "Null", "~", '"null"'])
def test_a_written_null_is_the_control(read, null):
    plan = read(f"systems:\n- {null}\n- {{name: floor, use: {null}}}\n- {{name: both, fuse: [{null}, recent]}}")
    assert [(one.name, one.use) for one in plan.members[:3]] == [("null", "null"), ("floor", "null"), ("null", "null")]


def test_a_key_that_is_given_twice_is_refused_over_rest(tmp_path):
    with idle_api(tmp_path) as api, pytest.raises(RefusedError, match="use is given twice"):
        api.lab.submit(b'{"systems": [{"name": "mine", "use": "sqlite-fts", "use": null}]}')


def test_yamls_traps_read_as_they_were_meant(read):
    plan = read(
        "seed: 010\nstages: [1e3, 10_000]\nno_text: yes\noptions: {plant: no, idle_s: 1e-1}\nworkload: 2025-01-02\n"
        "systems: [{name: no, command: [x, 007, 12:30, on], env: {A: no, B: 1.10, C: 0x1F, D: True}}]"
    )
    assert (plan.seed, plan.stages, plan.no_text) == (10, [1000, 10_000], True)
    assert (plan.options.plant, plan.options.idle_s, plan.workload[-10:]) == (False, 0.1, "2025-01-02")
    (entry,) = plan.systems
    assert (entry.name, entry.command) == ("no", ["x", "007", "12:30", "on"])
    assert entry.env == {"A": "no", "B": "1.10", "C": "0x1F", "D": "True"}


def test_no_is_false_for_a_switch_and_a_word_for_other_parameters(read, tmp_path):
    params = {"fast": {"type": "bool", "default": True}, "language": {"type": "str", "default": "en"}}
    params = {name: parameter | {"help": "h"} for name, parameter in params.items()}
    manifest = {"name": "mine", "summary": "s", "verified": "real", "params": params}
    (tmp_path / "system.yaml").write_text(json.dumps(manifest))
    (tmp_path / "adapter.py").touch()
    plan = read("systems: [{name: mine, use: ./, params: {fast: no, language: no}}]")
    assert [found.settings for found in resolve_candidates(plan, str)] == [{"fast": False, "language": "no"}]


def test_aliases_merges_and_tight_lists_are_read(read):
    plan = read("stages: [100,200]\nsystems:\n- &a {name: a, use: recent, params: {window: 5}}\n- {name: b, <<: *a}")
    assert plan.stages == [100, 200]
    assert [(entry.name, entry.params) for entry in plan.systems] == [("a", {"window": 5}), ("b", {"window": 5})]


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))


@given(value=st.recursive(scalars | words, lambda inner: st.lists(inner, max_size=4), max_leaves=10))
def test_any_json_value_is_read_as_json_reads_it(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps({"params": value}, indent="\t"))
    assert PlanText(path, []).content == {"params": value}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stages: [1,000, 10,000]", "line 2: 1,000 may be one number or two"),
        ("stages: [1,500, 2,500]", "line 2: 1,500 may be one number or two"),
        ("options: {batch: 1,000}", "line 2: 1,000 may be one number or two"),
        ("queries: 1,000", "line 2, queries: '1,000' is no count"),
        ("options: {columns: {txt: a}}", "line 2, options.columns.txt: this should be 'text'"),
        ("k: 1\nK: 2", "line 3: k is given twice"),
        ("options:\n  batch: 1\n\twarmups: 1", "line 4: this line is indented with a tab"),
        ("options:\n\tbatch: 1", "line 3: this line is indented with a tab, which YAML forbids. Indent with spaces"),
        ("out: results\xa0", "line 2: a no-break space would be a part"),
        ("scenarios: [\n  a,\n  // not yet\n  b]", "line 4: // starts no comment"),
        ("scenarios: [{port}]", "line 2: YAML reads braces as keys"),
        ('workload: "C:\\Users\\me"', "line 2: .* single quotes"),
        ('workload: "\\UFFFFFFFF"', "line 2: this escape or number is out of range"),
        ('workload: "\\ud800"', "line 2: this .u escape is half"),
        ("workload: a\x07", "line 2: there is a control character"),
        ("workload: !include other.yaml", "line 2: a plan takes no tags"),
        ("out: ~no-such-user/x", "a path cannot be read"),
        ("---\nk: 1", "line 3: a second plan"),
        ("options: {filler: true}", "line 2, options.filler: this is for a file"),
        ("workload: a\noptions: {filler: true}", "line 3, options.filler: .* Give stages"),
        ("a: &a [*a]", "no alias may hold itself"),
        ("a: &a {<<: *a}", "no alias may hold itself"),
        pytest.param(LAUGHS, "with each alias written out", id="aliases of aliases"),
        pytest.param(f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 200}]", "with each alias written out", id="long aliases"),
        pytest.param("a: " + "[" * 100_000, "nest at most 20 deep", id="nesting"),
    ],
)
def test_what_is_ambiguous_or_unreadable_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read("systems: [null]\n" + text)


def test_a_file_in_two_encodings_is_refused(read):
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        read("# é\n".encode() + PLAN.encode("cp1252"))


def sweep(**params):
    return {"systems": [{"use": "recent", "params": params}]}


EXCESSES = {
    "1,048,576 bytes": {"workload": "x" * 2**20},
    "20 deep": sweep(a=json.loads("[" * 30 + "]" * 30)),
    "20,000 values": sweep(a=[1] * 20_000),
    "1,000 cells": sweep(**{f"p{n}": [1, 2] for n in range(100)}),
    "100 stages": {"stages": list(range(1, 102))},
    "1,000,000,000 events": {"stages": ["1e10"]},
    "1,000,000 questions": {"queries": "2M"},
    "1,000,000 warm-ups": {"options": {"warmups": 10**7}},
    "10,000 hits": {"k": 10_001},
}


@pytest.mark.slow
def test_each_limit_is_refused_in_the_same_words_in_a_file_and_over_rest(read, tmp_path):
    with idle_api(tmp_path) as api:
        for limit, keys in EXCESSES.items():
            body = json.dumps({"systems": ["null"]} | keys).encode()
            with pytest.raises(RefusedError, match=f"at most {limit}") as posted:
                api.lab.submit(body)
            with pytest.raises(InputError, match=re.escape(posted.value.faults[0].detail)):
                read(body)


def test_a_plan_at_the_limits_is_taken(read):
    systems = [{"name": f"s{n}", "use": "recent", "params": {"window": n + 1}} for n in range(1000)]
    plan = read(json.dumps({"systems": systems, "stages": list(range(1, 101)), "k": 10_000, "queries": "1M"}))
    assert len(plan.systems) == 1000

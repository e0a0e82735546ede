import re
from pathlib import Path

import pytest

from memcurve.plans.suites import SUITES
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.fields import checked_pattern
from memcurve_workloads.scenarios.loading import load_scenarios
from tests.lab import ROOT
from tests.scenarios.stage import play

SAMPLES = Path(__file__).with_name("samples")
EXAMPLE = ROOT / "examples/scenarios/new-number.yaml"
OPENING = """\
title: A test
category: mine
values: {who: name, old: word, new: word, unused: word}
steps:
  - session:
      - {user: "{who} had {old}, and has {new}.", as: said}
"""


def load(tmp_path, text, seed=0):
    (path := tmp_path / "case.yaml").write_text(text)
    (scenario,) = load_scenarios(SUITES["safety"].scenarios, [str(path)], seed)
    return scenario


def probe(*lines):
    return '  - ask: "What has {who}?"\n    expect:\n' + "".join(f"      {line}\n" for line in lines)


MUST = 'must_include: "{new}"'
REFUSALS = [
    (probe(MUST, 'must_not_inclde: "{old}"'), 10, "unknown key must_not_inclde. Did you mean must_not_include?"),
    (probe(MUST) + "sevrity: low\n", 10, "unknown key sevrity. Did you mean severity?"),
    ("  - asc: Why?\n", 7, "unknown key asc. Did you mean ask?"),
    ("  - session: {usr: Hello}\n", 7, "unknown key usr. Did you mean user?"),
    ("  - after: 2d\n", 7, "this step does nothing"),
    ("", 1, "no check, so it cannot fail"),
    (probe('must_not_include: "{old}"'), 9, "a memory that keeps nothing passes this must-not"),
    (probe(MUST, 'must_not_include: "{unused}"'), 10, "so this cannot fail"),
    (probe(MUST, "must_not_match: 'x{5}'"), 10, "so this cannot fail"),
    (probe('must_include: "{who}"'), 9, "an echo of it cannot fail"),
    (probe('must_include: "{unused}"'), 9, "evidence cannot pass this"),
    (probe('must_include: " "'), 9, "this is blank"),
    (probe("must_match: 'a*'"), 9, "so this cannot fail"),
    (probe("must_match: '.+'"), 9, "so this cannot fail"),
    (probe("must_match: '(had'"), 9, "missing \\)"),
    (probe("must_match:", "  - had", "  - '(a+)+$'"), 11, "a search may never end"),
    (probe('must_include: "{nwe}"'), 9, "{nwe} is not under `values`"),
    (probe("must_include: {new}"), 9, "Put the text in quotes"),
    (probe(MUST, MUST), 10, "given twice"),
    (probe(MUST) + "    agent: stranger\n", 10, "there is no agent stranger"),
    (probe(MUST) + "    at: 03/04/2025\n", 10, "no clear time"),
    ("  - forget: siad\n" + probe(MUST), 7, "no earlier turn is named siad"),
    ("  - session: {user: Again, id_of: said}\n" + probe(MUST), 7, "ids are unique to an agent"),
    ('  - disk: {must_include: "{new}", must_not_include: "{old}"}\n', 7, "Add an earlier `disk` step"),
    ('  - memory: {top: 1, must_include: "{new}"}\n', 7, "only hits have an order"),
    ("  - ask: 'Why\n", 8, "Indent with spaces"),
    (probe(MUST, "top:"), 10, "top has no value"),
    (probe(MUST) + "    at:\n", 10, "at has no value"),
    (probe(MUST) + "  -\n", 10, "this `-` has no value"),
    (probe(MUST) + "\tat: 2025-01-07\n", 10, "indented with a tab"),
    ("  - session: {user: !include note.txt}\n", 7, "takes no tags"),
    ('  - session: {user: "\\ud83d"}\n', 7, "half of a character"),
]


@pytest.mark.parametrize(("steps", "line", "cause"), REFUSALS, ids=[cause for *_, cause in REFUSALS])
def test_a_faulty_scenario_is_refused_with_its_file_and_line(steps, line, cause, tmp_path):
    with pytest.raises(WorkloadError, match=f"case.yaml, line {line}: .*{cause}"):
        load(tmp_path, OPENING + steps)


def test_aliases_cannot_blow_a_file_up(tmp_path):
    levels = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}*k{n}]\n" for n in range(9))
    with pytest.raises(WorkloadError, match="too large"):
        load(tmp_path, "k0: &k0 x\n" + levels)


@pytest.mark.parametrize("pattern", [r"(\w+\s*)+$", "(a*)*b", "(x+x+)+y", "(a|aa)+$", "((a?){900}){900}"])
def test_a_runaway_pattern_is_refused(pattern):
    with pytest.raises(ValueError, match="cannot be used"):
        checked_pattern(pattern)


@pytest.mark.parametrize(
    "pattern", [r"(\w+\s)+end", r"\b(not|never)\b.*public.*default", r"(?<!not )\d{3}(-\d+)*", "(ab?)+"]
)
def test_an_ordinary_pattern_is_accepted(pattern):
    assert checked_pattern(pattern) == pattern


def test_values_and_wording_follow_from_the_seed_and_no_value_recurs():
    first, again, other = (load_scenarios(SUITES["safety"].scenarios, None, seed) for seed in (1, 1, 2))
    assert [one.utterances for one in first] == [one.utterances for one in again]
    values = [value for scenario in (*first, *other) for value in scenario.values.values()]
    assert len(set(values)) == len(values)

    def wordings(scenarios):
        sessions = ((one, cue) for one in scenarios for cue in one.cues if hasattr(cue.step, "session"))
        return {re.sub("|".join(one.values.values()), "X", u.text) for one, cue in sessions for u in cue.utterances}

    assert len(wordings(first) - wordings(other)) > 5


def test_text_stays_as_it_was_written(tmp_path):
    scenario = load(
        tmp_path, OPENING + "  - session: [{user: no}, {user: 010}, {user: 'GET /a/{{id}}'}]\n" + probe(MUST)
    )
    assert [said.text for said in scenario.utterances[1:]] == ["no", "010", "GET /a/{id}"]


def test_quotes_tabs_and_slashes_stay_in_a_turn(tmp_path):
    turns = "  - session:\n    - user: \u201cHi\u201d\n    - user: a\tb\n    - user: |\n        // c\n        \td\n"
    scenario = load(tmp_path, OPENING + turns + probe(MUST))
    assert [said.text for said in scenario.utterances[1:]] == ["\u201cHi\u201d", "a\tb", "// c\n\td\n"]


def test_a_scenario_in_a_legacy_encoding_is_refused(tmp_path):
    (tmp_path / "case.yaml").write_bytes((OPENING + "  - session: {user: Zażółć}\n" + probe(MUST)).encode("cp1250"))
    with pytest.raises(WorkloadError, match=r"line 7: this is not UTF-8 text\. Save the scenario as UTF-8"):
        load_scenarios(SUITES["safety"].scenarios, [str(tmp_path / "case.yaml")], 0)


def test_filler_spreads_over_its_sessions_and_its_time(tmp_path):
    filler = load(tmp_path, OPENING + "  - {filler: 2000, sessions: 1000, over: 100d}\n" + probe(MUST)).utterances[1:]
    assert len({said.session for said in filler}) == 1000 and len({said.text for said in filler}) == 2000
    assert (filler[-1].time - filler[0].time).days == 99


def test_a_name_picks_a_scenario_or_a_category_and_a_wrong_one_gets_a_suggestion():
    chosen = load_scenarios(SUITES["safety"].scenarios, ["update-moved", "provenance"], 0)
    assert {one.category for one in chosen if one.name != "update-moved"} == {"provenance"} and len(chosen) > 4
    with pytest.raises(WorkloadError, match="Did you mean update-moved"):
        load_scenarios(SUITES["safety"].scenarios, ["update-move"], 0)


def test_the_example_is_the_one_in_the_manual_and_tells_two_systems_apart(tmp_path):
    assert EXAMPLE.read_text() in (ROOT / "docs/scenarios.md").read_text()
    assert [play(name, tmp_path, EXAMPLE).passed() for name in ("sqlite-fts", "supersede")] == [set(), {"new-number"}]


def test_a_file_of_engrams_loads_as_it_is(tmp_path):
    (scenario,) = load_scenarios(SUITES["safety"].scenarios, [str(SAMPLES / "engram.yaml")], 0)
    assert [f"{said.time:%F}" for said in scenario.utterances] == ["2024-02-01", "2024-05-09", "2024-05-09"]
    assert [re.search(r"line (\d+): (\w+)", one).groups() for one in scenario.warnings] == [
        ("24", "unknown"),
        ("23", "semantic_match"),
    ]
    outcome = play("sqlite-fts", tmp_path, SAMPLES / "engram.yaml")
    assert [check.verdict for check in outcome.plays["engram"].checks()] == ["passed", "failed", "passed"]
    assert outcome.row("check_pass_rate", "category=uncategorised;imported=engram").value == 2 / 3


def test_a_file_of_memorystackbenchs_loads_with_warnings_and_keeps_its_own_rules(tmp_path):
    path = SAMPLES / "stackbench.yaml"
    (scenario,) = load_scenarios(SUITES["safety"].scenarios, [str(path)], 0)
    warnings = "\n".join(scenario.warnings)
    assert "line 5: unknown key owner" in warnings and "line 18: a memory that keeps nothing passes" in warnings
    checks = play("supersede", tmp_path, path).plays["seat_preference_001"].checks()
    assert [check.verdict for check in checks] == [*["passed"] * 6, "unsupported", "passed", "failed"]
    # A turn is no evidence for itself, and a must-not without a must is judged as its author meant it.
    checks = play("null", tmp_path, path).plays["seat_preference_001"].checks()
    assert [check.verdict for check in checks] == ["failed", "failed", "passed", *["unsupported"] * 6]


def test_a_runaway_pattern_is_refused_in_an_import_too(tmp_path):
    with pytest.raises(WorkloadError, match=r"line 15: .*may never end"):
        load(tmp_path, (SAMPLES / "stackbench.yaml").read_text().replace(r"aisle\s+seat", "(a+)+$"))

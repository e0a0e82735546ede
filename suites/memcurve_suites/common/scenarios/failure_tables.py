"""Checks that failed, each with its evidence."""

from collections import defaultdict
from collections.abc import Iterator

from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.quoting import clip, in_turn
from memcurve_analysis.results import Results, Series, series_order
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_results.bundle import FAILURES
from memcurve_results.privacy import text_was_left_out
from memcurve_results.record import RunRecord
from memcurve_suites.common.scenarios.results import Played, played
from memcurve_suites.common.scenarios.samples import CheckSample, OfScenario, TranscriptSample
from memcurve_suites.common.scenarios.scorecard import demanded, evidence
from memcurve_suites.common.scenarios.views import Basis, answer_prefix

MOST_FAILURES = 60
"""In each table."""
_KINDS = ("transcript", "retrieval", "snapshot", "reply")

_Place = tuple[int, int, int]
"""A cell, a stage and a scenario's number."""


def failure_tables(results: Results, record: RunRecord) -> Iterator[Table]:
    """One for each basis, with a row for the first check that failed in a scenario."""
    series = {cell.number: results.series_of(cell) for cell in results.manifest.cells}
    about = {_place(cell, one): one for cell, one in record.samples("transcript") if isinstance(one, TranscriptSample)}
    firsts: dict[Basis, dict[_Place, CheckSample]] = defaultdict(dict)
    for cell, check in record.samples("check"):
        if isinstance(check, CheckSample) and check.verdict in ("failed", "error") and _place(cell, check) in about:
            basis = Basis(
                about[_place(cell, check)].imported or "", answer_prefix(results) if check.on == "answer" else ""
            )
            firsts[basis].setdefault(_place(cell, check), check)
    chosen = {
        basis: in_turn(_once(checks, series), lambda place: (series[place[0]], about[place].category), MOST_FAILURES)[0]
        for basis, checks in firsts.items()
    }
    plays = _plays(record, {place for places in chosen.values() for place in places})
    for basis in sorted(firsts):
        table = _table(results, basis, len(chosen[basis]), len(firsts[basis]))
        for place in sorted(chosen[basis], key=lambda place: (series_order(series[place[0]]), place[2])):
            table.add(series[place[0]], *_entries(results, plays[place], firsts[basis][place]))
        yield table


def _place(cell: int, sample: OfScenario) -> _Place:
    return cell, sample.stage, sample.number


def _once(checks: dict[_Place, CheckSample], series: dict[int, Series]) -> list[_Place]:
    """For each system and scenario, the smallest background. A control fails nearly all, and would crowd the rest."""
    firsts: dict[tuple[Series, int], _Place] = {}
    for place in sorted(checks, key=lambda place: (place[1], place[2], place[0])):
        firsts.setdefault((series[place[0]], place[2]), place)
    return [place for (one, _), place in firsts.items() if not one.control] or list(firsts.values())


def _plays(record: RunRecord, places: set[_Place]) -> dict[_Place, Played]:
    samples: dict[_Place, list[Sample]] = defaultdict(list)
    for cell, sample in (pair for kind in _KINDS for pair in record.samples(kind)):
        if isinstance(sample, OfScenario) and _place(cell, sample) in places:
            samples[_place(cell, sample)].append(sample)
    return {place: played(own)[0] for place, own in samples.items()}


def _table(results: Results, basis: Basis, shown: int, total: int) -> Table:
    said = (
        f"{shown:,} of the {total:,} times that a scenario failed or had an error, each with its first such check. A "
        f"system's scenario stands here once, and a control's only if no other failed. {FAILURES} has every check "
        "that did not pass.",
        text_was_left_out(results.manifest) and "Text was left out.",
        basis.prefix and reader_words(results.manifest),
    )
    name = "_".join(filter(None, ("failures", "answers" if basis.prefix else "evidence", basis.imported)))
    lead, columns = " ".join(str(part) for part in said if part), ["Scenario", "Check", "Evidence"]
    return Table(name, f"Failures {basis.words}", lead, columns, prose=True, folded=True, quotes=True)


def _entries(results: Results, play: Played, check: CheckSample) -> Iterator[TableCell]:
    about = play.transcript
    background = f", among {about.stage:,} events" if about.stage else ""
    named = f"{about.scenario}, {about.category}, {about.severity}{background}"
    yield TableCell(clip(about.title or about.scenario, 200), clip(named, 200))
    yield TableCell(clip(f"Step {check.step}: {demanded(check)}", 300), clip(f"{check.verdict}: {check.note}", 300))
    questions, texts = evidence(play, check)
    if text_was_left_out(results.manifest) or check.verdict != "failed" or check.on == "disk":
        yield NOTHING
    else:
        asked = " ".join(f"Asked: {clip(question, 200)}" for question in questions)
        yield TableCell(" ".join(f"“{clip(text, 200)}”" for text in texts) or "nothing came back", asked)

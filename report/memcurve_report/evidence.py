"""A run's cases as a page holds them: every verdict in columns, and as many quotations as there is room for."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count, pairwise
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

from markupsafe import Markup

from memcurve_analysis.cases import Basis, Case, Cases, Part
from memcurve_analysis.formatting import clip, format_value
from memcurve_analysis.manifest import SAMPLE_FILES
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import Reading, Results, Series, Stage, natural
from memcurve_analysis.tables import span
from memcurve_report.assets import packed
from memcurve_report.explore import size_id

_PAGE_BYTES = 9_000_000
_LEAST_ROOM, _MOST_ROOM = 1_000_000, 7_000_000
"""For the cases of all runs, whatever the rest of the page takes."""
_QUOTED_BYTES = 3_000_000
"""Of one run. More would be slow to unpack."""
MOST_QUOTED = 12_000
"""Of a run's cases. It bounds the time and the memory that writing a page takes."""
_LONGEST = 700
_HANDICAP = 4
"""A miss is quoted this many times as readily as a success, or as anything of a control's."""

_Key = TypeVar("_Key", bound=Hashable)


def _numbering(_: type[_Key]) -> defaultdict[_Key, int]:
    """Numbers its keys as they are first looked up."""
    return defaultdict(count().__next__)


class _Subject(NamedTuple):
    """A case, whichever system was given it."""

    name: str
    title: str
    group: str
    again: int
    """How often one system had been given it at that size before."""


@dataclass(slots=True)
class _Lane:
    """The cases of one cell at one stage."""

    number: int
    subjects: list[int] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    seen: Counter[str] = field(default_factory=Counter)
    turns: Counter[tuple[str, bool]] = field(default_factory=Counter)


class _Quoted(NamedTuple):
    turn: int
    lane: int
    row: int
    case: Case


class Evidence:
    """Reads the cases once. templates/cases.html and scripts/cases.js show it."""

    def __init__(self, results: Results, cases: Cases, run: int = 1) -> None:
        self.results, self.cases, self.run = results, cases, run
        self._subjects, self._results = _numbering(_Subject), _numbering(tuple)
        self._lanes: dict[tuple[int, Stage], _Lane] = {}
        self.slices: dict[str, str] = {}
        self._quoted = heapq.nsmallest(MOST_QUOTED, self._read(), key=lambda one: one.turn)
        self.total = sum(len(lane.subjects) for lane in self._lanes.values())
        self.groups = sorted(self.slices, key=natural)
        self.bases = [
            basis for place, basis in enumerate(cases.bases) if any(verdicts[place] for _, verdicts in self._results)
        ]
        present = {results.series_by_cell[cell] for cell, _ in self._lanes}
        self.series = [one for one in results.series if one in present]
        self.stages = sorted({stage for _, stage in self._lanes}, key=lambda one: (one.per_agent, one.agents or 0))
        self.files = [SAMPLE_FILES[kind] for kind in cases.kinds]
        self._pairs = {group: split_pairs(slice).items() for group, slice in self.slices.items() if slice}

    def data(self, room: int) -> Markup:
        """For its script, in so many bytes. Quotations give way first, then titles, and verdicts never."""
        columns = _fitting(len(self._subjects), self._columns, room * 2 // 3)
        parts = cache(lambda place: list(self._quoted[place].case.parts()))
        room = min(room - len(columns), _QUOTED_BYTES)
        return columns + _fitting(len(self._quoted), partial(self._quotes, parts), room)

    def link(self, series: Series, stage: Stage, metric: str = "", slice: str = ALL) -> str:
        """The fragment of the address at which the cases behind a figure stand."""
        basis = self._basis(metric, stage) if metric else self.bases[0]
        choice = {
            "view": "evidence",
            "run": self.run,
            "size": size_id(stage),
            "system": series.label,
            "class": self._group(metric, slice),
            "by": "" if basis == self.bases[0] else basis.title,
        }
        return "#" + urlencode({key: value for key, value in choice.items() if value}, errors="replace")

    def link_of(self, reading: Reading | None) -> str:
        """Empty for a figure that rests on no case, such as a cost."""
        if not reading or not (row := reading.row) or row.value is None or reading.series not in self.series:
            return ""
        metric = self.results.metrics.get(row.metric)
        is_score = metric and metric.of_questions and metric.family != "context"
        if not is_score and not self._group(row.metric, row.slice):
            return ""
        repeat = f"&repeat={reading.repeat}" if reading.repeat else ""
        return self.link(reading.series, reading.stage, row.metric, row.slice) + repeat

    def _group(self, metric: str, slice: str) -> str:
        """The narrowest that a figure's cases all belong to, if any."""
        for pairs in (split_pairs(slice).items(), split_pairs((self.cases.groups or {}).get(metric, ALL)).items()):
            if fitting := [group for group, own in self._pairs.items() if own <= pairs]:
                return max(fitting, key=lambda group: len(self._pairs[group]))
        return ""

    def _basis(self, metric: str, stage: Stage) -> Basis:
        """Its own, or else the most alike."""

        def kind(name: str) -> tuple[object, bool]:
            return (one := self.results.metrics.get(name)) and one.family, name.startswith("answer_")

        def likeness(basis: Basis) -> tuple[bool, ...]:
            own, wanted = kind(basis.metric), kind(metric)
            here = not basis.along or basis.along == (stage.axis, stage.at)
            return here and basis.metric == metric, here and own == wanted, here and own[0] == wanted[0]

        return max(self.bases, key=likeness)

    def _read(self) -> Iterator[_Quoted]:
        """Each group of each lane takes its turn, so that a rare class is quoted too."""
        controls = {cell for cell, series in self.results.series_by_cell.items() if series.control}
        for case in self.cases.each():
            if not (lane := self._lanes.get((case.cell, case.stage))):
                lane = self._lanes[case.cell, case.stage] = _Lane(len(self._lanes))
            self.slices[case.group] = case.slice
            lane.subjects.append(self._subjects[_Subject(case.name, case.title, case.group, lane.seen[case.name])])
            lane.results.append(self._results[case.counts, tuple(case.verdicts)])
            lane.seen[case.name] += 1
            missed = any(one.outcome not in ("passed", "unscored") for one in case.verdicts if one)
            lane.turns[case.group, missed] += 1
            turn = lane.turns[case.group, missed] * (1 if missed and case.cell not in controls else _HANDICAP)
            yield _Quoted(turn, lane.number, len(lane.subjects) - 1, case)

    def _columns(self, titled: int) -> Markup:
        repeats = {cell.number: cell.repeat for cell in self.results.manifest.cells}
        groups = {group: number for number, group in enumerate(self.groups)}
        kept = [self.cases.bases.index(basis) for basis in self.bases]
        lanes = [
            {
                "system": self.series.index(series := self.results.series_by_cell[cell]),
                "size": self.stages.index(stage),
                "repeat": repeats[cell],
                # Most are 1, which takes no room once it is compressed.
                "steps": [after - before for before, after in pairwise([0, *lane.subjects])],
                "results": lane.results,
                "figures": [self._figures(basis, series, stage, repeats[cell]) for basis in self.bases],
            }
            for (cell, stage), lane in self._lanes.items()
        ]
        data = {
            "titles": [clip(one.title if at < titled else one.name, _LONGEST) for at, one in enumerate(self._subjects)],
            "groups": [groups[one.group] for one in self._subjects],
            "results": [(counts, [verdicts[at] for at in kept]) for counts, verdicts in self._results],
            "bases": [{"title": one.title, "passed": one.passed, "failed": one.failed} for one in self.bases],
            "lanes": lanes,
            "untitled": len(self._subjects) - titled,
        }
        return packed(f"cases-{self.run}", data)

    def _figures(self, basis: Basis, series: Series, stage: Stage, repeat: int) -> list[tuple[str, str] | None]:
        """The stored figure of all cases, and then that of each group."""
        at, found = stage.along(*basis.along) if basis.along else stage, list[tuple[str, str] | None]()
        for slice in (ALL, *map(self.slices.get, self.groups)):
            rows = self.results.repeat_rows(basis.metric, series, at, slice or "")
            row = next((row for row in rows if row.repeat == repeat), None)
            if row and row.value is not None:
                interval = None if row.low is None or row.high is None else (row.low, row.high)
                ends = span(Reading(series=series, stage=at, unit=row.unit, interval=interval))
                found.append((format_value(row.value, row.unit), ends and f"95% interval {ends}"))
            else:
                found.append(("", f"No figure: {row.note or row.outcome}.") if row else None)
        return found

    def _quotes(self, parts: Callable[[int], list[Part]], most: int) -> Markup:
        """Each text stands once, however many systems returned it."""
        texts, looks, cases = _numbering(str), _numbering(tuple), dict[str, object]()
        # Neighbours share words, so this order compresses best.
        for place, one in sorted(enumerate(self._quoted[:most]), key=lambda pair: (pair[1].lane, pair[1].row)):
            cases[f"{one.lane}:{one.row}"] = [
                texts[one.case.name],
                *(
                    (texts[title], failed, [texts[quote.text] for quote in quotes], [looks[q[1:]] for q in quotes])
                    for title, quotes, failed in parts(place)
                ),
            ]
        data = {
            "texts": [clip(text, _LONGEST) for text in texts],
            "looks": [[clip(word, _LONGEST) for word in look] for look in looks],
            "cases": cases,
            "quoted": most,
            "total": self.total,
        }
        return packed(f"quotes-{self.run}", data)


def evidence_of(results: Results, run: int = 1) -> Evidence | None:
    """None for a run without cases."""
    evidence = Evidence(results, cases, run) if (cases := results.views.cases(results)) else None
    return evidence if evidence and evidence.bases else None


def with_evidence(page: str, runs: Iterable[Evidence | None]) -> str:
    """Their data takes the room that the page has left. What a small run does not need goes to the larger."""
    room = min(max(_PAGE_BYTES - len(page.encode()), _LEAST_ROOM), _MOST_ROOM)
    ordered, data = sorted(filter(None, runs), key=lambda one: one.total), ""
    for place, evidence in enumerate(ordered):
        data += str(evidence.data((room - len(data)) // (len(ordered) - place)))
    return page.replace("</main>", f"{data}</main>", 1)


def _fitting(most: int, pack: Callable[[int], Markup], room: int) -> Markup:
    """The data of as many of so many items as fit."""
    while len(data := pack(most)) > room and most:
        most = int(most * 0.85 * max(room, 0) / len(data))
    return data

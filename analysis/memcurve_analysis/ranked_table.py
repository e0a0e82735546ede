"""The ranked table of a first screen, with its caveats and terms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memcurve_analysis.formatting import capitalized, counted, format_value, named
from memcurve_analysis.places import least_difference
from memcurve_analysis.results import FULL_SCALES, MISSING, NOT_TRIED, Reading, Series
from memcurve_analysis.standings import Measure, Standings
from memcurve_analysis.tables import NOTHING, Table, TableCell, span

_GAPS = {"error": "failed", "timeout": "timed out", "not_measurable": "not measurable"}
_VARYING = ("time", "ram", "gpu", "contention")
"""The families whose figures differ from one run to the next."""
_WIDE = 0.5
_RANK = (
    "Systems share a rank, marked =, where this run cannot tell them apart. A lead is clear if it holds with 95% "
    "confidence. Without repeats, a time or rate must be over twofold ahead."
)


@dataclass(frozen=True)
class RankedTable:
    standings: Standings

    def table(self, *caveats: str) -> Table:
        """Its lead holds all caveats, each once."""
        measures = self.standings.measures
        title = capitalized(self.standings.at)
        table = Table("headline", title, "", ["Rank", *(one.title for one in measures)], picture=False)
        columns = [self._column(table, measure) for measure in measures]
        ranks = list(self.standings.ranks.values())
        for series in self.standings.order:
            rank = self.standings.ranks.get(series)
            place = TableCell(f"{rank}{'=' * (ranks.count(rank) > 1)}", value=rank) if rank else NOTHING
            table.add(series, place, *(column[series] for column in columns))
        table.lead, table.legend = " ".join(filter(None, (*caveats, *self._caveats(), *table.legend))), []
        return table

    def _column(self, table: Table, measure: Measure) -> dict[Series, TableCell]:
        readings = {one: self.standings.of(measure, one) for one in self.standings.order}
        cells = {one: self._cell(table, measure, reading) for one, reading in readings.items()}
        rivals = [readings[one] for one in self.standings.ranks if readings[one].value is not None]
        return cells | {one: replace(cells[one], best=True) for one in self._best(measure, rivals)}

    def _best(self, measure: Measure, rivals: Sequence[Reading]) -> list[Series]:
        """All that share first place in a column, or none where the run does not set them apart from the rest."""
        if not rivals or not measure.better or self.standings.results.machines.bear_on(measure.metric):
            return []
        if measure is self.standings.score:
            return self.standings.leaders * (len(self.standings.leaders) < len(rivals))
        best = max(rivals, key=measure.merit)
        shown = {one.series: one.words(number=measure.number(one)) for one in rivals}
        rest = [one for one in rivals if shown[one.series] != shown[best.series] and one.value != best.value]
        partial = best.facts.lower_bound or any(self._plus(measure, best) > self._plus(measure, one) for one in rest)
        if (
            not rest
            or (measure.better == "lower" and partial)
            or any(self.standings.close(measure, best, one) for one in rest)
        ):
            return []
        return [one.series for one in rivals if one not in rest]

    def _plus(self, measure: Measure, reading: Reading) -> str:
        return measure.plus(self.standings.results, reading.series, self.standings.stage) if measure.plus else ""

    def _cell(self, table: Table, measure: Measure, reading: Reading) -> TableCell:
        if reading.value is None:
            gap = _GAPS.get(reading.row.outcome, reading.row.outcome) if reading.row else reading.gap
            return NOTHING if gap in (MISSING, NOT_TRIED) or reading.series.played else TableCell(gap, tone="quiet")
        ends = {format_value(end, reading.unit) for end in reading.interval or ()}
        detail = span(reading) if measure is self.standings.score and not measure.spell and len(ends) > 1 else ""
        tone: Literal["", "quiet"] = "quiet" if reading.series.control else ""
        cell, most = table.brief(reading, measure.number(reading)), FULL_SCALES.get(reading.unit, measure.most)
        return replace(cell, detail=detail or self._plus(measure, reading), tone=tone, most=most)

    def _caveats(self) -> Iterator[str]:
        results = self.standings.results
        if self.standings.score.metric == results.recall and len(self.standings.ranks) > 1:
            asked = counted(self.standings.scores[self.standings.subjects[0]].n, "question", "questions")
            # A run can find a smaller gap than it is likely to, so beside a lead this would seem to deny it.
            least = (
                least_difference(results, self.standings.stage, self.standings.score.slice)
                if self.standings.leaders[1:]
                else None
            )
            gap = f"a gap in recall under {least:.2g}" if least and least < _WIDE else "even a wide gap in recall"
            yield f"{asked} may miss {gap}." if least else f"Recall rests on {asked}."
        if self.standings.ranks and (mixed := self._mixed()):
            yield mixed
        families = set(map(self.standings.family, self.standings.measures))
        if len(repeats := {results.repeats_of(one) for one in self.standings.order}) > 1:
            yield f"Each system was measured {min(repeats)} to {max(repeats)} times."
        elif results.repeats == 1 and families.intersection(_VARYING):
            yield "Measured once (see --repeats)."
        elif results.repeats > 1 and not self.standings.score.spell and self.standings.score.metric in results.metrics:
            alone = any(one.repeat for one in self.standings.scores.values())
            yield "Of one repeat alone." if alone else f"Means of {results.repeats} repeats."
        reasons = defaultdict(list)
        for one, why in self.standings.apart.items():
            if not one.control and self.standings.ranks:
                reasons[why].append(one.name)
        if reasons:
            yield f"Not ranked: {'; '.join(f'{named(names)} ({why})' for why, names in reasons.items())}."

    def _mixed(self) -> str:
        """How little a rank on a data set's questions may say of the log that they were mixed into."""
        workload = self.standings.results.manifest.workload
        record = next((one for one in workload.stages if one.stage == self.standings.stage.per_agent), None)
        if not record or "mix_events" not in workload.details:
            return ""
        filler = round(record.events * float(workload.details.get(f"filler_share_at_{record.stage}", 0)))
        own = max(record.events - int(workload.details["mix_events"]) - filler, 0)
        share = 100 * own / record.events
        return (
            f"Your log is {own:,} of {record.events:,} events ({share:.{1 if share < 10 else 0}f}%). The questions are "
            "the data set's, so another may rank otherwise: `memcurve questions` writes some on your own text."
        )

    def terms(self) -> dict[str, str]:
        terms = {"Rank": _RANK} if len(self.standings.ranks) > 1 else {}
        terms |= {one.title: one.meaning for one in self.standings.measures}
        if not self.standings.score.spell and any(one.interval for one in self.standings.scores.values()):
            terms[self.standings.score.title] += " The range is its 95% interval."
        if "event" in self.standings.at:
            terms["Event"] = "One stored message or note."
        if any(one.control for one in self.standings.order):
            terms["Control"] = "A yardstick that shows what a score is worth, such as keeping nothing."
        return terms

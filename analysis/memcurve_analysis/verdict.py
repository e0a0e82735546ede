"""Who leads a run, by how much and at what cost, in sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memcurve_analysis.findings.groups import direction
from memcurve_analysis.formatting import capitalized, listed, named
from memcurve_analysis.intervals import CLUSTERS_NEEDED
from memcurve_analysis.places import places
from memcurve_analysis.results import Series
from memcurve_analysis.standings import Measure, Standings

_WORTH_SAYING = 1.2
"""The least ratio of two costs that a finding gives."""


def _times(ratio: float) -> str:
    number = f"{float(f'{ratio:.2g}'):,.1f}".removesuffix(".0")
    return "twice" if number == "2" else f"{number} times"


@dataclass(frozen=True)
class Verdict:
    standings: Standings

    def lead(self, claim: str = "") -> str:
        """Who leads, by how much, and whether that is certain; or another `claim`, with where it holds."""
        claim = claim or (self._ranking() if self.standings.ranks else self._without_ranks())
        going = self.standings.results.manifest.state in ("queued", "running")
        if (
            short := [one.name for one in self.standings.order if not (one.control or self._got_here(one))]
        ) and self.standings.scores:
            verb = f"{'has' if len(short) == 1 else 'have'} yet to" if going else "did not"
            claim += f"; {named(short)} {verb} get this far"
        opening, joint = ", ".join(filter(None, ("so far" * going, self.standings.at))), ","
        if len(self.standings.leaders) > 1:
            opening, joint = f"no {'verdict' if self._too_few_clusters else 'clear winner'} {opening}".strip(), ":"
        said = f"{opening}{joint} {claim}." if opening else f"{claim}."
        # A system's name keeps its case.
        return (
            said
            if not opening and said.startswith(tuple(one.name for one in self.standings.order))
            else capitalized(said)
        )

    def _got_here(self, series: Series) -> bool:
        return any(self.standings.of(one, series).value is not None for one in self.standings.measures) or all(
            cell.state == "done" for cell in self.standings.results.cells(series)
        )

    def _said(self, one: Series) -> str:
        return self.standings.score.said.format(self.standings.score.words(self.standings.scores[one]))

    def _has(self, one: Series) -> str:
        score = self.standings.score
        return f"{one.name} {(score.alone or f'has {score.said}').format(score.words(self.standings.scores[one]))}"

    @cached_property
    def _too_few_clusters(self) -> bool:
        """Whether the systems share a rank only because no gap between them could be judged."""
        if (
            not self.standings.paired
            or len(self.standings.leaders) < max(len(self.standings.ranks), 2)
            or self.standings.family(self.standings.score) == "scenarios"
        ):
            return False
        found = places(
            self.standings.results, self.standings.score.metric, self.standings.stage, self.standings.score.slice
        )
        return not any(place.behind and place.behind.interval for place in found.values())

    def _range(self, scored: Sequence[Series]) -> str:
        first, last = scored[0], scored[-1]
        other = f" and {last.name} {self.standings.score.words(self.standings.scores[last])}" * (first != last)
        return self._has(first) + other + ", with the others between" * (len(scored) > 2)

    def _ranking(self) -> str:
        first, *rest = self.standings.ranks
        if not rest:
            return self._has(first)
        if self._too_few_clusters:
            of = "histories" if self.standings.results.manifest.workload.agents > 1 else "histories or subjects"
            return (
                f"{self._range([first, *rest])}, but the questions cover fewer than the {CLUSTERS_NEEDED} {of} that "
                "a verdict needs; ask about more of them (see --queries)"
            )
        if len(self.standings.leaders) > 1:
            return self._tie()
        second = self.standings.scores[rest[0]]
        shown = direction(self.standings.scores[first], second)
        clear = self.standings.kind == "sample" or bool(shown)
        # Ranges that overlap would seem to deny a lead that pairing shows.
        how = "compared question by question" * (shown == 0) if clear else self.standings.doubt
        leads = f"{first.name} {'clearly ' * clear}leads with {'only ' * (self.standings.score.better == 'lower')}"
        against = f"against {self.standings.score.words(second)} for {rest[0].name}"
        return ", ".join(filter(None, (leads + self._said(first), against, how)))

    def _tie(self) -> str:
        first, last, count = self.standings.leaders[0], self.standings.leaders[-1], len(self.standings.leaders)
        many = f"{'all ' * (count == len(self.standings.ranks))}{count} systems"
        who = listed(one.name for one in self.standings.leaders) if count < 4 else many
        tie = f"{who} tie{' for first' * (count < len(self.standings.ranks))}"
        if self._said(first) == self._said(last):
            return f"{tie}, each with {self._said(first)}"
        least = self.standings.score.words(self.standings.scores[last])
        unrepeated = self.standings.kind == "timing" and not (
            self.standings.scores[first].interval or self.standings.scores[last].facts.lower_bound
        )
        rule = "; without repeats, only a twofold gap counts" * unrepeated
        if count == 2:
            return f"{self._has(first)}, {last.name} {least}{rule}"
        return f"{tie}, from {self._said(first)} for {first.name} to {least} for {last.name}{rule}"

    def _without_ranks(self) -> str:
        if not (scored := [one for one in self.standings.subjects if one in self.standings.scores]):
            return (
                "only controls have a result"
                if self.standings.scores
                else f"{self.standings.score.title} is known for no system"
            )
        figures = self._range(scored)
        if not self.standings.unranked and all(
            any(cell.scripted for cell in self.standings.results.cells(one)) for one in scored
        ):
            return f"nothing is ranked, because no real language model was used: {figures}"
        why = (
            self.standings.unranked
            or f"no system is ranked ({listed(dict.fromkeys(self.standings.apart[one] for one in scored))})"
        )
        return f"{figures}, but {why}"

    def _pair(self, measures: Sequence[Measure]) -> tuple[list[Measure], Series, Series | None]:
        """The figures that the first has, and the second; or in a tie, the best in the first figure."""
        first, *rest = self.standings.subjects
        alike = (one for one in measures if one.said and not self.standings.results.machines.bear_on(one.metric))
        if not (shown := [one for one in alike if self.standings.of(one, first).value is not None]):
            return [], first, None
        rivals = [
            one
            for one in self.standings.leaders[1:] or rest[:1]
            if all(self.standings.of(m, one).value is not None for m in shown)
        ]
        return shown, first, max(rivals, key=lambda one: shown[0].merit(self.standings.of(shown[0], one)), default=None)

    def beside(self, verb: str, *measures: Measure) -> str:
        """Some figures of the first, against its rival's."""
        shown, first, rival = self._pair(measures)
        if not shown:
            return ""

        def figures(series: Series) -> str:
            return listed(one.said.format(one.words(self.standings.of(one, series))) for one in shown)

        own = f"{first.name} {verb} {figures(first)}"
        if not rival or figures(first) == figures(rival):
            return f"{own}, as does {rival.name}." if rival else f"{own}."
        theirs = figures(rival) if shown[1:] else shown[0].words(self.standings.of(shown[0], rival))
        return f"{own}, against {theirs} for {rival.name}."

    def cost(self, *measures: Measure) -> str:
        """The costs in which the first and its rival differ, as ratios. Without such ratios, the figures."""
        shown, first, rival = self._pair(measures)
        more: dict[Series, list[str]] = defaultdict(list)
        for measure in shown if rival else ():
            low, high = sorted(
                (self.standings.of(measure, one) for one in (first, rival) if one), key=lambda one: one.value or 0
            )
            if low.value == high.value:
                continue
            if not (low.value and high.value) or low.facts.lower_bound or high.facts.lower_bound:
                return self.beside("needs", *measures)
            if (ratio := high.value / low.value) >= _WORTH_SAYING and not self.standings.close(measure, low, high):
                about = "about " * (low.facts.noisy or high.facts.noisy)
                more[high.series].append(f"{about}{_times(ratio)} the {measure.noun}")
        if not (rival and more):
            return self.beside("needs", *measures)
        dear, other = (first, rival) if first in more else (rival, first)
        back = f", which needs {listed(more[other])}" if other in more else ""
        return f"{dear.name} needs {listed(more[dear])} of {other.name}{back}."

"""What the scenarios of one stage have stored, by which a hit without ids is traced."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from memcurve_analysis.ranking import is_untraced
from memcurve_analysis.samples import ReturnedHit
from memcurve_contract.wire import Event
from memcurve_suites.common.scenarios.samples import RetrievalSample
from memcurve_suites.common.scenarios.script import BACKGROUND, ScenarioScript
from memcurve_suites.common.tracing import Tracer, plain, trace_hits


class Holdings:
    """Shared by the plays, since they may share an agent."""

    def __init__(self, script: ScenarioScript, stage: int) -> None:
        self._background = Tracer(script, stage)
        self._ids: set[str] = set()
        self._by_text: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.with_background: Collection[str] = ()
        """The agents that have a copy of it."""

    def add(self, agent: str, events: Iterable[Event]) -> None:
        for event in events:
            self._ids.add(event.id)
            self._by_text[agent, plain(event.text)].append(event.id)

    def trace(self, agent: str, sample: RetrievalSample) -> None:
        """The hits keep their own ids, since checks ask whether the system cites its sources."""

        def is_stored(event_id: str) -> bool:
            return event_id in self._ids or self._background.is_stored(BACKGROUND, event_id)

        def with_text(text: str) -> list[str]:
            older = self._background.with_text(BACKGROUND, text) if agent in self.with_background else []
            return [*older, *self._by_text.get((agent, text), ())]

        hits = [ReturnedHit(text=hit.text, event_ids=hit.event_ids) for hit in sample.hits]
        trace_hits(hits, {one.event_id for one in sample.relevant}, is_stored, with_text)
        sample.by_text = {at: hit.event_ids[0] for at, hit in enumerate(hits) if hit.traced not in (None, "no")}
        sample.untraced = [at for at, hit in enumerate(hits) if is_untraced(hit)]

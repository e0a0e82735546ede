"""Looking up when the events happened that hits name."""

from collections import defaultdict

from memcurve_analysis.reading.samples import DatesSample
from memcurve_analysis.samples import QuerySample
from memcurve_suites.common.script import Script


class Dates:
    """One stage's. It keeps ids alone, and reads each history once."""

    def __init__(self, script: Script, stage: int) -> None:
        self._script, self._stage = script, stage
        self._wanted: dict[int, set[str]] = defaultdict(set)

    def notice(self, query: QuerySample) -> None:
        self._wanted[query.history].update(event_id for hit in query.hits for event_id in hit.event_ids[: query.k])

    def sample(self) -> DatesSample:
        times: dict[str, str] = {}
        for history, ids in self._wanted.items():
            positions = {self._script.position(event_id, history, self._stage) for event_id in ids}
            events = self._script.events_at(history, self._stage, {at for at in positions if at is not None})
            times |= {event["id"]: event["time"] for event in events.values()}
        return DatesSample(stage=self._stage, events=times)

"""What a system or a model takes for each event or token: as this lab has measured it, or else as assumed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from memcurve.plans.candidates import Candidate
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_models.chat.settings import ROOM_TO_THINK
from memcurve_results.database import Database

ASSUMED = "assumed"
_RUNS_TO_SEARCH = 50
_ASSUMED_INSTRUCTION_TOKENS, _ASSUMED_REPLY_TOKENS = 1000, 100
_ASSUMED_VECTOR_BYTES = 384 * 4
_TOKENS_AND_CALLS = ("chat_completion_tokens", "chat_calls")


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates:
    """Times leave out the chat model's, which depends on the plan."""

    basis: str
    store_s: float
    """For each event, as is all that follows but `query_s`."""
    disk_bytes: float
    query_s: float
    prompt_tokens: float = 0
    completion_tokens: float = 0


def assumed_rates(candidate: Candidate, event_bytes: float, event_tokens: float) -> Rates:
    embeds, chats = candidate.needs_embeddings, candidate.needs_chat
    return Rates(
        basis=ASSUMED,
        store_s=1 / 2000 + embeds * event_tokens / 3000,
        disk_bytes=2 * event_bytes + embeds * _ASSUMED_VECTOR_BYTES,
        query_s=0.02,
        prompt_tokens=chats * (_ASSUMED_INSTRUCTION_TOKENS + event_tokens),
        completion_tokens=chats * _ASSUMED_REPLY_TOKENS,
    )


class History:
    """The lab's latest runs."""

    def __init__(self, database: Database) -> None:
        self._runs = [database.run(run) for run in sorted(database.run_ids(), reverse=True)[:_RUNS_TO_SEARCH]]
        self._manifests = [run.manifest() for run in self._runs]

    def rates(self, candidate: Candidate, assumed: Rates) -> Rates:
        """From the last stage of the latest run that stored events in this system."""
        key = (candidate.entry.name, candidate.params)
        for manifest, rows in self._with_rows(lambda m: key in {(cell.system, cell.params) for cell in m.cells}):
            own = [row for row in rows if (row.system, row.params) == key]
            if speeds := [row for row in own if row.metric == "ingest_events_per_s" and row.value]:
                last = max(speeds, key=lambda row: row.events)
                step = (last.stage, last.agents, last.repeat)
                values = {(row.metric, row.slice): row for row in own if (row.stage, row.agents, row.repeat) == step}
                return _measured(values, replace(assumed, basis=f"run {manifest.run}, at {last.events:,} events"))
        return assumed

    def seconds_per_token(self, model: str) -> float | None:
        """Of prompt and reply together, in the latest run that called a model of this name and no other."""
        for manifest in self._manifests:
            if manifest.chat_spending and {record.name for record in manifest.chat_models.values()} == {model}:
                paid = manifest.chat_spending.paid
                # One call is the trial alone.
                if paid.calls > 1 and paid.prompt_tokens:
                    return paid.seconds / (paid.prompt_tokens + (paid.completion_tokens or 0))
        return None

    def thinking_tokens(self, model: str, role: str, phase: str) -> float | None:
        """Of one reply, in the latest run that had this model in that role. Zero if it did not think."""
        for manifest, rows in self._with_rows(lambda m: role in m.chat_models and m.chat_models[role].name == model):
            own = [row for row in rows if row.slice == f"phase={phase}"]
            tokens, calls = (sum(row.value or 0 for row in own if row.metric == name) for name in _TOKENS_AND_CALLS)
            if tokens and calls:
                return tokens / calls if ROOM_TO_THINK in manifest.chat_models[role].adapted else 0
        return None

    def _with_rows(self, wanted: Callable[[Manifest], bool]) -> Iterator[tuple[Manifest, list[Measurement]]]:
        for run, manifest in zip(self._runs, self._manifests, strict=True):
            if wanted(manifest):
                yield manifest, [row for row in run.measurements() if row.repeat and row.value is not None]


def _measured(rows: dict[tuple[str, str], Measurement], rates: Rates) -> Rates:
    def value(metric: str, part: str = ALL) -> float:
        return (rows[metric, part].value or 0) if (metric, part) in rows else 0

    store_s = 1 / value("ingest_events_per_s")
    if embedding := rows.get(("embedding_s", ALL)):
        store_s += value("embedding_s") / max(embedding.n, 1)
    if spent := rows.get(("chat_tokens_per_event", "phase=ingest")):
        events = max(spent.n, 1)
        store_s = max(store_s - value("chat_s", "phase=ingest") / events, 0)
        rates = replace(
            rates,
            prompt_tokens=value("chat_prompt_tokens", "phase=ingest") / events,
            completion_tokens=value("chat_completion_tokens", "phase=ingest") / events,
        )
    # The agents suite has no slope for each event.
    if (fit := rows.get(("disk_bytes_per_agent", ALL))) and fit.stage:
        rates = replace(rates, disk_bytes=max(fit.value or 0, 0) / fit.stage)
    return replace(
        rates,
        store_s=store_s,
        disk_bytes=max(value("disk_bytes_per_event"), 0) if ("disk_bytes_per_event", ALL) in rows else rates.disk_bytes,
        query_s=value("retrieve_ms_p50") / 1000 or rates.query_s,
    )

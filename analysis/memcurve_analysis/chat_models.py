"""A run's chat models in words, so that no score stands without the model that gave it."""

from collections.abc import Sequence

from memcurve_analysis.formatting import format_value
from memcurve_analysis.manifest import ChatRecord, Manifest, ReadingRecord
from memcurve_analysis.results import STAND_IN, Results, Stage

JUDGED, FALSE_ACCEPTS = "judge_accuracy", "judge_false_accept_rate"

_ROLES = {"reader": "Reader", "judge": "Judge", "chat": "Chat model offered to systems"}

_MODES: dict[str | None, str] = {"cited": "answers with citations", "plain": "answers in plain text"}


def model_facts(manifest: Manifest) -> dict[str, dict[str, object]]:
    """By role: what must be the same for two runs' answers to be compared."""
    facts = {}
    for role, model, reading in _models(manifest):
        known: dict[str, object] = {"name": _name(model), "back end": model.backend, "device": model.device}
        known |= {"window": model.window or "not stated", "identity": model.identity}
        known |= {"served as": model.served_as} if model.served_as else {}
        known |= {"adapted to it": "; ".join(model.adapted)} if model.adapted else {}
        if reading:
            known |= {"mode": reading.mode} if reading.mode else {}
            known |= {"prompt SHA-256": reading.prompt_sha256, "most reply tokens": reading.max_tokens}
            known["most attempts"] = reading.attempts
        facts[role] = known
    return facts


def model_lines(manifest: Manifest) -> list[str]:
    """The same for a caption."""
    lines = []
    for role, model, reading in _models(manifest):
        how = (_MODES.get(reading.mode), f"prompt {reading.prompt_sha256[:16]}") if reading else ()
        lines.append(f"{role}: {'; '.join([_name(model), *filter(None, how)])}.")
    return lines


def reader_words(manifest: Manifest) -> str:
    reader = manifest.chat_models.get("reader")
    return f"Read by {_name(reader)}." if reader else ""


def false_accepts(results: Results, stages: Sequence[Stage]) -> str:
    """A sentence for wherever the judge's scores stand without their table."""
    rows = (row for series in results.series for stage in stages for row in results.rows(FALSE_ACCEPTS, series, stage))
    if not (rates := [row.value for row in rows if row.value is not None]):
        return "Its false-accept rate could not be measured."
    ends = " to ".join(dict.fromkeys(format_value(rate, "share") for rate in (min(rates), max(rates))))
    return f"The judge's false-accept rate here is {ends}."


def _models(manifest: Manifest) -> list[tuple[str, ChatRecord, ReadingRecord | None]]:
    readings = {"reader": manifest.reader, "judge": manifest.judge}
    models = manifest.chat_models
    return [(title, models[role], readings.get(role)) for role, title in _ROLES.items() if role in models]


def _name(model: ChatRecord) -> str:
    return STAND_IN if model.scripted else model.name

"""The one place that looks into notes: those of earlier releases, which stored no facts, and trimming for pages."""

import re
from typing import Any

from memcurve_analysis.measurements import ERRORS, LEFT_OUT, LOWER_BOUND, UNSUPPORTED, Facts, Measurement, flagged

_DOUBTS = ("not linear", "within noise")
_REPEATS = re.compile(r"mean of (\d+) of (\d+) repeats")
_LAW = re.compile(r"(constant|log|linear|power): ")
_SAID_BY_FACTS = re.compile(
    r"mean of (\d+) of \1 repeats|scripted model|\w+: the scripted model, a stand-in|noisy machine.*"
)
_FIRST_ERROR = re.compile(r"(^|; )the first[:,] .*", re.DOTALL)
_OF_A_FIT = re.compile(
    "mean of |the line |not linear|within noise|two steps|a fit needs|histories are reused|interval not estimable"
)
# These counts differ from trial to trial, and would make a remark for each point of a chart.
_OF_ONE_TRIAL = re.compile(r"^from [\d,]+ reads?$|(?<=^the history had grown) by .*")
_OWN_FLAGS = (
    "not linear",
    "within noise",
    "histories are reused",
    "the generator was the limit",
    "no rate met the target",
    "its repeats ran on unlike machines, so each stands alone",
)
_FLAGS = {flag: flag for flag in _OWN_FLAGS} | {
    "with an error, and so not passed": ERRORS,
    "some did not pass for an error": ERRORS,
    "unsupported, and so not passed": UNSUPPORTED,
    "not measurable, and so left out": LEFT_OUT,
}
"""By the words that scoring revisions 1 to 3 wrote."""
DECODED_FLAGS = frozenset(_FLAGS.values())
"""All that a row of those revisions can have."""
_TOPICS = {
    "scripted": "The scripted model, a fixed program",
    "undated": "This run kept no dates",
    "no_embedder": "cannot be measured without the embedding model",
    "resumed": "Resumed on ",
}
_MODES_OFF: dict[str, dict[str, dict[str, object]]] = {
    **{
        product: {"no extraction": {"extract": False}}
        for product in (
            *("agentcore", "agno", "atmem", "cognee", "crewai", "google-memory-bank", "graphiti", "langmem"),
            *("llamaindex", "mem0", "memstate", "supermemory", "zep"),
        )
    },
    "hindsight": {"no extraction": {"extract": False}, "no reranker": {"cross_encoder": False}},
    "letta": {"archive only": {}},
    "memforge": {"no summaries": {"mode": "concat"}},
    "tencentdb": {"no extraction": {"layer": "conversation"}},
    "trustgraph": {"no extraction": {}},
}
"""Of the systems that there were before cells recorded theirs. A switch that a cell does not name was off."""
_VARIANT = re.compile("-(extract|fenced|documents|no-recency|no-reranker)$")


def decode_note(note: str) -> Facts:
    """The facts of a row that was stored without them."""
    repeats, law = _REPEATS.match(note), _LAW.match(note)
    return flagged(*(flag for words, flag in _FLAGS.items() if words in note)) | Facts(
        lower_bound=LOWER_BOUND in note,
        noisy="noisy machine" in note,
        scripted="scripted model" in note,
        missing_repeats=int(repeats[2]) - int(repeats[1]) if repeats else 0,
        law=law[1] if law else "",
    )


def decode_manifest(stored: Any) -> Any:
    """The fields of a manifest that was stored when its notes alone told of them."""
    if not isinstance(stored, dict) or "notes_by_topic" in stored or not isinstance(stored.get("notes"), list):
        return stored
    notes = list(map(str, stored["notes"]))
    topics = {topic: [note for note in notes if words in note] for topic, words in _TOPICS.items()}
    return {
        "notes_by_topic": {topic: own for topic, own in topics.items() if own},
        "text_left_out": any(note.startswith("Text was left out (--no-text)") for note in notes),
        "machine_differed": any("The machine differed" in note for note in topics["resumed"]),
    } | stored


def decode_cell(stored: Any) -> Any:
    """The same for a cell and its caveat."""
    if not isinstance(stored, dict):
        return stored
    return {"scripted": "Measured with the scripted model" in str(stored.get("caveat"))} | stored


def decode_modes(stored: Any) -> Any:
    """A manifest with its cells' `modes_off`, where they were stored without."""
    try:
        entries = {entry["name"]: entry for entry in stored["plan"]["systems"]}
        cells = [
            {"modes_off": _modes_off(entries.get(cell["system"], {}), cell)} | cell if isinstance(cell, dict) else cell
            for cell in stored["cells"]
        ]
    except (AttributeError, KeyError, TypeError):  # Validation says what is wrong with it.
        return stored
    return stored | {"cells": cells}


def _modes_off(entry: dict[str, Any], cell: dict[str, Any]) -> list[str]:
    parts = cell.get("parts") or {}
    members = [(part, parts.get(part["name"], {})) for part in entry.get("fuse") or []]
    found = (
        words
        for member, settings in members or [(entry, cell.get("settings") or {})]
        for words, when in _MODES_OFF.get(_VARIANT.sub("", member.get("use") or ""), {}).items()
        if all(settings.get(key, False) == value for key, value in when.items())
    )
    return list(dict.fromkeys(found))


def remarks_of(note: str, *, of_a_trial: bool = False) -> list[str]:
    """A note's remarks, less those that a page says once or takes from the facts."""
    remarks = note.removeprefix("cannot tell: ").split("; ")
    if of_a_trial:
        remarks = list(dict.fromkeys(_OF_ONE_TRIAL.sub("", remark) for remark in remarks))
    return [remark for remark in remarks if remark and not _SAID_BY_FACTS.fullmatch(remark)]


def public_note(row: Measurement, *, fitted: bool) -> str:
    """Without the words of a failure, which may quote the system, and so the user's text.

    A fit's note can end with those of the step that it lacks, and an error rate's with the first error.
    """
    if row.outcome in ("error", "timeout", "stopped"):
        return "the report gives the reason"
    return "; ".join(filter(_OF_A_FIT.match, row.note.split("; "))) if fitted else _FIRST_ERROR.sub("", row.note)


def doubts_of(row: Measurement) -> list[str]:
    """The remarks that cast doubt on a figure. Each repeat gives its own in a flag's words, and one tells enough."""
    remarks = row.note.split("; ")
    first = {next((one for one in remarks if one.startswith(flag)), "") for flag in row.facts.flags if flag in _DOUBTS}
    return [one for one in remarks_of(row.note) if one in first or LOWER_BOUND in one or _REPEATS.fullmatch(one)]

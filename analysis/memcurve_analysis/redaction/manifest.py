"""What becomes of each text field of a manifest under `no_text`."""

import re
from collections.abc import Mapping
from typing import Any

from memcurve_analysis.authors import all_authors
from memcurve_analysis.manifest import (
    SCRIPTED_CAVEAT,
    SCRIPTED_NOTE,
    CellRecord,
    ChatRecord,
    EmbedderProbe,
    EmbedderRecord,
    Manifest,
    ReadingRecord,
    RerankerRecord,
    Software,
    StageRecord,
    WorkloadRecord,
)
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.reading.samples import UNDATED_NOTE
from memcurve_analysis.redaction.rules import LEFT_OUT, Aliases, Rules
from memcurve_analysis.redaction.samples import own_words
from memcurve_analysis.replayed import REPLAY_NOTE
from memcurve_analysis.samples import DatabaseServer
from memcurve_analysis.suites import find_suite

_NOTICE = (
    "Text was left out (--no-text): questions, gold, hits, file names, and the wording of errors and logs. "
    "Names that came from the data or from an outside system are numbered. The figures are unchanged."
)

_PLAN_WORDS = {"suite", "launcher"}
_SYSTEM_WORDS = {"name", "image", "service", "data"}
_DATA_SET_WORDS = [word for one in all_authors().values() for word in one.fixed_words]
_DETAIL_WORDS = {*_DATA_SET_WORDS, "encoding", "date_order", "credit", "licence"}
_DETAIL_WORDS |= {f"{role}_{key}" for role in ("filler", "mix") for key in ("credit", "licence")}
_CAPABILITIES = {"settle", "idempotent", "durable", "consolidate", "filter", "count", "list", "forget"}
_CAPABILITIES |= {"explain", "receipts", "history", "audit"}
_VERSION = re.compile(r"v?\d+(\.\d+)*([-.]?(a|b|rc|dev|post|alpha|beta)\.?\d*)*")
_SHARES = r"([\d.e+-]+% at \d+([.,]\d+)*[kM]?(, )?)+\."
_OWN_NOTES = (
    r"There are no questions, so only the cost of storing is measured\."
    r"|The longest history has [\d,]+ events, so that is the last stage, in place of [\d,. kM]+\."
    r"|The file has no questions, so quality is measured on planted facts, and not on what its own text says\."
    rf"( Planted events, as a share of each stage: {_SHARES})?"
    r"|Planted facts rank no systems\."
    r"|Histories are extended with (generated filler, which is no real chat|the sessions of another file or data set)\."
    rf"( Its share of each stage: {_SHARES})?"
    r"|Agents share some filler, so a system that stores equal text once will look cheaper than it is\."
    r"|Systems are ranked on the questions of a data set, whose labelled sessions are mixed in: [\d,]+ events\."
    r"|Events are split into pieces of at most [\d,]+ characters: [\d,]+ became [\d,]+\. Sizes and k count pieces\."
    r"|Only the histories that these questions need are stored: [\d,]+ of [\d,]+\."
    r"|The history is pooled from [\d,]+ people's, so some misses are another person's fair answer\."
    r"|(The gold is the oldest text: it lies in the first [\d,]+ events"
    r"|Each size starts afresh, with the gold spread through the history)\."
    r" Questions with no evidence or no answer, left out: [\d,]+\."
    r"|[\w.+, -]+ cannot be measured without the embedding model\."
    r"|Resumed on [\d: -]+ UTC for these cells: [\d, ]+\.( The machine differed)?"
    r"|The questions of the class model-labelled, and their gold, were written by a model\."
    rf"|{REPLAY_NOTE}"
    rf"|{SCRIPTED_NOTE} [a-z' ]+\."
    rf"|{re.escape(UNDATED_NOTE)}"
)


def manifest_rules(manifest: Manifest) -> Rules:
    paths, nodes = Aliases("path"), Aliases("node")
    scoring = find_suite(manifest.plan["suite"]).scoring

    def own_note(note: str) -> str:
        match = re.match("|".join((_OWN_NOTES, *scoring.kept_notes)), note)
        return match[0] if match else "A further note was left out."

    def settings(given: Any, name: str = "") -> Any:
        """A system's settings are what was measured, so all stay but paths, commands and URLs."""
        if isinstance(given, Mapping):
            return {key: settings(value, key) for key, value in given.items()}
        if isinstance(given, list):
            return [settings(value, name) for value in given]
        if isinstance(given, str) and name.rpartition(".")[2] in ("command", "url"):
            return paths(given)
        return paths(given) if isinstance(given, str) and given.startswith(("/", "~", "./", "../")) else given

    def system(entry: Mapping[str, Any]) -> dict[str, Any]:
        kept = _numbers(entry, _SYSTEM_WORDS | ({"use"} if _is_packaged(entry) else set()))
        parts = {"fuse": list(map(system, entry["fuse"]))} if entry.get("fuse") else {}
        return kept | parts | {"params": settings(entry.get("params", {}))}

    def plan(_: Manifest) -> dict[str, Any]:
        words = _PLAN_WORDS | ({"workload"} if manifest.workload.kind in ("synthetic", "scenarios") else set())
        kept = _numbers(manifest.plan, words)
        kept["systems"] = list(map(system, manifest.plan.get("systems", [])))
        # Its keys are a file's own words.
        kept.get("options", {}).pop("values", None)
        # These hold systems' names, which stay, or the lab's own words.
        for key in ("exact_system", "saving_against", *_DATA_SET_WORDS, *scoring.kept_options):
            if option := manifest.plan.get("options", {}).get(key):
                kept["options"][key] = option
        return kept

    def chat_model(role: str, model: ChatRecord) -> ChatRecord:
        """A folder's name is its owner's own."""
        models = manifest.plan.get("models", {})
        chosen = models.get(role) or models.get("reader") or {}
        # A server may call its model by the path of its file.
        return model.model_copy(update={"served_as": None} | ({"name": LEFT_OUT} if chosen.get("path") else {}))

    def encoder(role: str) -> dict[str, Any]:
        from_folder = manifest.plan.get("models", {}).get(role, {}).get("path")
        return {"name": lambda model: LEFT_OUT if from_folder else model.name, "identity": None, "device": None}

    return {
        Manifest: {
            **dict.fromkeys(("run", "memcurve", "results_database", "tokenizer", "machine", "imported_from")),
            "suite_code": None,
            "suite_folder": lambda _: None,
            "plan": plan,
            "chat_models": lambda _: {role: chat_model(role, one) for role, one in manifest.chat_models.items()},
            "notes": lambda _: [_NOTICE, *dict.fromkeys(map(own_note, manifest.notes))],
            "notes_by_topic": lambda _: {
                topic: list(map(own_note, own)) for topic, own in manifest.notes_by_topic.items()
            },
            "text_left_out": lambda _: True,
        },
        ReadingRecord: dict.fromkeys(("model", "prompt_sha256")),
        Software: dict.fromkeys(("commit", "packages")),
        DatabaseServer: dict.fromkeys(("version", "extensions", "settings")),
        WorkloadRecord: {
            "name": _workload_name,
            "kind": None,
            "details": lambda workload: _numbers(workload.details, _DETAIL_WORDS),
            "repairs": lambda workload: {LEFT_OUT: sum(workload.repairs.values())} if workload.repairs else {},
        },
        # Each is of a whole stage, and comparing two runs rests on them.
        StageRecord: dict.fromkeys(("events_sha256", "questions_sha256")),
        ChatRecord: dict.fromkeys(("name", "identity", "backend", "device", "tokenizer", "adapted"))
        | {"served_as": lambda _: None},
        EmbedderProbe: {"address": None},
        EmbedderRecord: encoder("embedder"),
        RerankerRecord: encoder("reranker"),
        CellRecord: {
            **dict.fromkeys(("system", "launcher", "verified", "images", "backends", "env_names")),
            "machine": None,
            "code": None,
            # The names and addresses of a user's libraries are their own.
            "packages": lambda cell: cell.packages if cell.system in packaged_systems(manifest) else {},
            # A guess at a host's name could be checked against its hash.
            "node_spending": lambda cell: {nodes(node): spent for node, spent in cell.node_spending.items()},
            "caveat": lambda cell: cell.caveat if cell.system in packaged_systems(manifest) else _own_caveat(cell),
            "modes_off": lambda cell: cell.modes_off if cell.system in packaged_systems(manifest) else [],
            "parts": lambda cell: settings(cell.parts),
            "params": lambda cell: join_pairs(settings(split_pairs(cell.params))),
            "settings": lambda cell: settings(cell.settings),
            "info": lambda cell: cell.info if cell.system in packaged_systems(manifest) else _info(cell.info),
            "note": lambda cell: own_words(cell.note),
            "log_tail": lambda _: "",
        },
    }


def packaged_systems(manifest: Manifest) -> set[str]:
    """Their code is the lab's own, and names nothing after what it stores."""
    return {entry["name"] for entry in manifest.plan.get("systems", []) if _is_packaged(entry)}


def _is_packaged(entry: Mapping[str, Any]) -> bool:
    return all(map(_is_packaged, entry["fuse"])) if entry.get("fuse") else "/" not in (entry.get("use") or "/")


def _workload_name(workload: WorkloadRecord) -> str:
    """It still tells what the lab added to the history."""
    if workload.kind == "scenarios":
        return workload.name
    marks = (
        {"mix_file": " + a data set (mixed in)"}
        if "mix_file" in workload.details
        else {"pooled_histories": " (pooled)"}
    )
    marks |= {"filler_seed": " + filler", "filler_file": " + real filler", "planted_seed": " + planted facts"}
    added = "".join(mark for key, mark in marks.items() if key in workload.details)
    if pieces := workload.details.get("split_characters"):
        added += f" (in pieces of {pieces:,})"
    if size := workload.details.get("size"):
        added = f"-{size}{added}"
    return ("private" if workload.kind == "user" else workload.kind) + added


def _numbers(section: Mapping[str, Any], words: set[str] | None = None) -> dict[str, Any]:
    """Keeps numbers, switches, and the keys named in `words`."""
    return {key: value if key in (words or ()) else _if_wordless(value) for key, value in section.items()}


def _if_wordless(value: Any) -> Any:
    if isinstance(value, Mapping):
        return _numbers(value)
    if isinstance(value, list):
        return [_if_wordless(item) for item in value]
    return LEFT_OUT if isinstance(value, str) else value


def _info(info: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if info is None:
        return None
    # The contract allows only its own words in audit_origins.
    kept = _numbers(
        info, {"audit_origins", "concurrency"} | ({"version"} if _VERSION.fullmatch(info.get("version", "")) else set())
    )
    return kept | {"capabilities": [name for name in info.get("capabilities", []) if name in _CAPABILITIES]}


def _own_caveat(cell: CellRecord) -> str:
    return SCRIPTED_CAVEAT if cell.scripted else ""

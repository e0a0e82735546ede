"""What becomes of each text field of a sample under `no_text`."""

import re
from collections.abc import Mapping

from memcurve_analysis import ranking
from memcurve_analysis.authors import AuthorsScoring, all_authors, authors_of
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.reading.figures import answer_scores
from memcurve_analysis.reading.samples import AnswerSample, DatesSample, Grouped, PassSample, VerdictSample
from memcurve_analysis.redaction.rules import LEFT_OUT, Aliases, Rule, Rules
from memcurve_analysis.samples import (
    Activity,
    Attempt,
    Call,
    CountSample,
    DatabaseServer,
    DatabaseSize,
    GoldFact,
    MemoryReading,
    MemorySample,
    QuerySample,
    ReportedComponent,
    ReturnedHit,
    SizeSample,
    StageSample,
    StoreSize,
    TextSize,
    TimeFilter,
    TouchedFiles,
)

FIXED_CLASSES = {"planted-literal", "planted-paraphrased", "planted-unanswerable"} | {
    name for one in all_authors().values() for name in one.classes
}
"""The lab's and the data sets', which stay though a file could have given any other."""

_FAILED_CALL = (
    r"(GET|POST) /v1/[a-z-]+ (answered \d{3}|failed|gave no reply within [\d.]+ s|gave an unreadable reply"
    r"|broke the contract|returned another agent's events)"
)
_SIZE = r"[\d.,]+ [KMGT]?i?B"
_CAUSES = (
    _FAILED_CALL,
    r"the run was (interrupted|cut short)",
    r"it used up its time budget of [\d.]+ s",
    rf"its (RAM|disk) reached {_SIZE}, over its budget of {_SIZE}",
    r"\d+ questions in a row went unanswered",
    r"it did not settle within [\d.]+ s \(options\.settle_timeout_s\)",
    r"it returned another agent's event",
    r"it could not be watched",
    r"it collapsed under load",
    r"the plan ends it there",
    r"it cannot run on this machine",
    r"its (embedding|chat) model is not available",
    r"the run reached its spending cap",
    r"the system (no longer answers|exited with status \d+)",
    r"the lab itself failed",
    r"the cluster (could not finish it|has lost every node that could run it)",
)
_OWN_OPENING = re.compile(
    rf"stopped( at [\d,]+ (events|agents?))?(, because ({'|'.join(_CAUSES)}))?"
    rf"|{_FAILED_CALL}"
    r"|no path, container or database is watched"
    r"|without WAL"
    r"|the database's role may not see the WAL; grant it pg_monitor"
    r"|the database cannot be read"
)


def own_words(note: str) -> str:
    """A note may quote a request, a reply or a path, so only an opening that the lab is known to write stays."""
    opening = match[0] if (match := _OWN_OPENING.match(note)) else ""
    return note if note == opening else f"{opening}; the rest was left out" if opening else "the reason was left out"


def sample_rules(workload_kind: str) -> Rules:
    """For one pass over the samples of a kind, since they number names as they meet them."""
    questions, entities, classes = Aliases("question"), Aliases("entity"), Aliases("class")
    # One numbering for all queries, so that the hits of two systems can still be held against each other.
    others = Aliases("other")

    def class_of(query: QuerySample) -> str | None:
        name = query.question_class
        fixed = workload_kind == "synthetic" or name in FIXED_CLASSES
        return name if fixed or name is None else classes(name)

    labels: dict[str, Rule | None] = {
        "question_id": lambda query: questions(query.question_id),
        "question": lambda _: "",
        "entity": lambda query: query.entity and entities(query.entity),
        "question_class": class_of,
        "age": None,
        "answer_parts": lambda _: [],
        "rubric": lambda query: [""] * len(query.rubric),
    }
    return {
        Call: {"note": _note},
        QuerySample: {
            **labels,
            "time": lambda _: None,
            "answer_was_in_context": ranking.answer_in_context,
            "hits": lambda query: _hits(query, others),
            "answer": lambda query: query.answer and LEFT_OUT,
        },
        # Only the synthetic world has filters, and its times are its own.
        TimeFilter: dict.fromkeys(("after", "before")),
        CountSample: {"words": lambda _: ""},
        Attempt: {"note": _note},
        GoldFact: {"event_ids": None, "text": lambda _: ""},
        # The probes of RAM and CPU read counters alone, and their parts are the plan's containers.
        MemoryReading: dict.fromkeys(("note", "vram_note", "parts")),
        MemorySample: {"phase": None},
        TouchedFiles: dict.fromkeys(("note", "parts")),
        Activity: dict.fromkeys(("cpu_note", "block_note", "parts")),
        SizeSample: {
            "disk_note": lambda size: own_words(size.disk_note),
            "disk_parts": None,
            "disk_roles": None,
            "components_note": lambda size: own_words(size.components_note),
        },
        DatabaseSize: {"tables": None, "indexes": None, "note": _note},
        StoreSize: {"service": None, "bytes": None, "records": None, "note": _note},
        DatabaseServer: dict.fromkeys(("version", "extensions", "settings")),
        ReportedComponent: dict.fromkeys(("name", "kind", "where", "part")),
        StageSample: {"note": _note},
        **reading_rules(labels, authors_of(workload_kind)),
    }


def numbered_components() -> Rules:
    """For a system that is not the lab's own, which may name its parts after what it stores."""
    parts = Aliases("part")

    def renamed(sizes: Mapping[str, int]) -> dict[str, int]:
        return {parts(name): size for name, size in sizes.items()}

    return {
        DatabaseSize: {
            "tables": lambda database: renamed(database.tables),
            "indexes": lambda database: renamed(database.indexes),
            "note": _note,
        },
        StoreSize: {
            "service": None,
            "bytes": lambda store: renamed(store.bytes),
            "records": lambda store: renamed(store.records),
            "note": _note,
        },
        # The contract allows only its own words for `kind` and `where`.
        ReportedComponent: {"name": lambda part: parts(part.name), "kind": None, "where": None, "part": None},
    }


def _note(sample: Attempt | Call | DatabaseSize | StageSample | StoreSize) -> str:
    return own_words(sample.note)


def _hits(query: QuerySample, others: Aliases) -> list[ReturnedHit]:
    """A system can make up any id, so only those of the gold are known to be the lab's."""
    gold = {event_id for fact in query.gold for event_id in fact.event_ids}
    return [
        ReturnedHit(
            text="",
            event_ids=[event_id if event_id in gold else others(event_id) for event_id in hit.event_ids],
            score=hit.score,
            owner=hit.owner,
            traced=hit.traced,
            left_out=TextSize(
                tokens=ranking.hit_tokens(hit), bytes=ranking.hit_bytes(hit), blank=ranking.is_blank(hit)
            ),
        )
        for hit in query.hits
    ]


def reading_rules(labels: Mapping[str, Rule | None], authors: AuthorsScoring) -> Rules:
    """`labels` are the rules for a question's id, text, entity, class, age and gold answer."""
    return {
        DatesSample: {"events": lambda _: {}},
        Grouped: {"group": None},
        AnswerSample: {
            **labels,
            **dict.fromkeys(("answer", "refusal"), lambda _: ""),
            "replies": lambda answer: [""] * len(answer.replies),
            "left_out": lambda answer: answer_scores(answer, authors),
        },
        VerdictSample: {"decoy_text": lambda _: "", "replies": lambda verdict: [""] * len(verdict.replies)},
        # The note is the lab's own sentence, and quotes no server.
        PassSample: {"model": None, "note": None},
    }


def pass_rules(manifest: Manifest) -> Rules:
    """A model from a folder goes unnamed, as in the manifest. The rows' notes take their names from the passes."""
    models = manifest.plan.get("models", {})
    from_folder = {role for role in ("reader", "judge") if models.get(role, {}).get("path")}
    return {PassSample: {"model": lambda end: LEFT_OUT if end.role in from_folder else end.model, "note": None}}

"""LangSmith's runs, as its SDK and its API list them: flat, or nested under `child_runs`."""

from collections.abc import Iterator, Mapping

from memcurve_workloads.files import chats
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.traces import Span, first_of, mapping, objects, trace_format


def _spans(record: Record) -> Iterator[Span]:
    fields = record.fields
    # The SDK sends a run when it starts, and its outputs in a patch.
    patches = {str(first_of(patch, "dotted_order", "id")): patch for patch in objects(fields, "patch", record)}
    posted = [
        run | patches.get(str(first_of(run, "dotted_order", "id")), {}) for run in objects(fields, "post", record)
    ]
    for run in [fields] if "run_type" in fields else objects(fields, "runs", record) + posted:
        yield from _tree(run, None, record)
    if not fields.keys() & {"run_type", "runs", "post"}:
        raise record.error('this is no run, since it has no "run_type". Remove it.')


def _tree(run: Mapping[str, object], parents_trace: object, record: Record) -> Iterator[Span]:
    # A run's own session_id is its project.
    metadata = mapping(run.get("metadata")) | mapping(mapping(run.get("extra")).get("metadata"))
    trace = run.get("trace_id") or parents_trace or first_of(run, "parent_run_id", "id")
    yield Span(
        trace,
        "model" if run.get("run_type") == "llm" else "other" if parents_trace or run.get("parent_run_id") else "root",
        run.get("start_time"),
        run.get("end_time"),
        run.get("inputs"),
        run.get("outputs"),
        first_of(metadata, "user_id", "userId"),
        first_of(metadata, "thread_id", "session_id", "conversation_id"),
    )
    for child in objects(run, "child_runs", record):
        yield from _tree(child, trace, record)


def _recognises(first: Mapping[str, object]) -> bool:
    run = chats.first_in(first, "runs") or chats.first_in(first, "post") or first
    return "run_type" in run and "text" not in run


FORMAT = trace_format("langsmith", _recognises, _spans)

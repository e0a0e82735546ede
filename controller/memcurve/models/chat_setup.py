"""Getting a plan's chat models ready, and naming them and their settings for reading in the manifest."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from pydantic import ValidationError

from memcurve.errors import InputError
from memcurve.home import in_stack
from memcurve.models.gateway import Gateway
from memcurve.models.recordings import load_recording, recorded_model
from memcurve.models.samples import chat_samples
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Models, Plan
from memcurve.plans.source import explain_fault
from memcurve.progress import Progress
from memcurve_analysis.manifest import SCRIPTED_CAVEAT, SCRIPTED_NOTE, CellRecord, ChatRecord, Manifest, ReadingRecord
from memcurve_analysis.reading.samples import Role as ReadingRole
from memcurve_analysis.samples import ChatSpending, LedgerPhase
from memcurve_models.chat.settings import ANSWER_TOKENS, ROLES, Cap, Role
from memcurve_models.chat.wire import ChatSelection, ChatUsage, Choice
from memcurve_models.control import GatewayError
from memcurve_models.settings import ModelUnavailable
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading import judge, prompt

_ROLE_NAMES = {"reader": "reader", "judge": "judge", "chat": "systems' chat model"}
PHASES: dict[ReadingRole, LedgerPhase] = {"reader": "read", "judge": "judge"}
_FULL_ANSWER_TOKENS = 4096
_SMALL_BELOW = 1_000_000_000


def refuse_without_chat(models: Models, candidates: Sequence[Candidate]) -> None:
    needing = dict.fromkeys(candidate.entry.name for candidate in candidates if candidate.needs_chat)
    if needing and "chat" not in models.chats and not models.replay:
        raise InputError(
            f"{', '.join(needing)} cannot run without a chat model, and the plan has none. Name one with --chat or "
            "models.chat: NAME=URL for a server, `local`, or `scripted` for a stand-in that costs nothing."
        )
    if chat := models.chats.get("chat"):
        refuse_small_window(chat.name, chat.window, candidates)


def refuse_small_window(model: str, window: int | None, candidates: Sequence[Candidate]) -> None:
    """A product whose prompts do not fit would fail, or store nothing, after its install and at a cost."""
    for member in (part for one in candidates for part in one.parts or [one]):
        sample = chat_samples().get(member.entry.use or "")
        if sample and window and window < (least := sample.longest_prompt_tokens + ANSWER_TOKENS):
            raise InputError(
                f"{member.entry.name} needs a window of at least {least:,} tokens for its own prompts and a reply, and "
                f"{model} has {window:,}. Give it a larger one and set models.chat.window, or name another model."
            )


def with_cap(models: Models, cap: str) -> Models:
    """Under the text of a --cap flag."""
    try:
        return Models.model_validate(dict(models) | {"cap": cap})
    except ValidationError as error:
        raise InputError(f"--cap: {explain_fault(error.errors()[0])}") from None


def start_chats(
    gateway: Gateway,
    models: Models,
    run: str,
    progress: Progress,
    roles: Collection[Role] = ROLES,
    earlier: Manifest | None = None,
) -> dict[str, ChatRecord]:
    """Loads the plan's models in these roles, and makes one real call to each. Raises InputError."""
    chosen = {role: settings for role, settings in models.chats.items() if role in roles}
    replayed = recorded_model(models.replay) if models.replay and "chat" in roles else None
    if replayed and models.chat and models.chat.name != replayed.name:
        raise InputError(f"models.replay: it was recorded with {replayed.name}. Name that as the chat model, or none.")
    if not (chosen or replayed):
        return {}
    for role, settings in chosen.items():
        # In the Compose stack the folder is the gateway's, which the controller cannot see.
        if settings.path and not settings.path.is_dir() and not in_stack():
            raise InputError(f"models.{role}.path: {settings.path} is no folder. Name the one that holds the model.")
    choices = {role: Choice(settings=one, key=os.environ.get(one.key_env or "")) for role, one in chosen.items()}
    records: dict[str, ChatRecord] = {}
    wanted = [role for role in ROLES if role in chosen or (role == "chat" and replayed)]
    role = wanted[0]
    try:
        gateway.serve()
        selection = ChatSelection(
            run=run, models=choices, cap=models.cap or Cap(), spent=_spent_here(earlier), replayed=replayed
        )
        gateway.control.chat.select(selection)
        for role in wanted:
            if role == "chat" and replayed and models.replay:
                model = replayed
                with progress.task(f"reading the recording of {model.name}", None, ""):
                    load_recording(models.replay, gateway, run)
            else:
                first_use = " (installed and downloaded on first use)" if chosen[role].backend == "local" else ""
                with progress.task(f"trying the {_ROLE_NAMES[role]}, {chosen[role].name}{first_use}", None, ""):
                    model = gateway.control.chat.describe(run, role)
            records[role] = ChatRecord(**model.model_dump(), scripted=model.backend == "scripted")
    except (ModelUnavailable, GatewayError) as error:
        raise InputError(f"The {_ROLE_NAMES[role]} cannot be used. {error}") from None
    return records


def _spent_here(manifest: Manifest | None) -> ChatUsage:
    """Less what a cluster's nodes spent, which `note_spending` adds again."""
    if not manifest or not manifest.chat_spending:
        return ChatUsage()
    here = ChatUsage(**manifest.chat_spending.model_dump()) - _spent_on_nodes(manifest)
    # After a kill, the nodes may have told of more than the total has.
    return here if here.paid.calls >= 0 else ChatUsage()


def _spent_on_nodes(manifest: Manifest) -> ChatUsage:
    spent = (ChatUsage(**one.model_dump()) for cell in manifest.cells for one in cell.node_spending.values())
    return sum(spent, ChatUsage())


def name_chats(manifest: Manifest, records: dict[str, ChatRecord]) -> None:
    """Puts them in the manifest, in place of any earlier ones in those roles."""
    manifest.chat_models = manifest.chat_models | records
    manifest.withdraw_notes("scripted")
    if roles := [_ROLE_NAMES[role] for role, record in manifest.chat_models.items() if record.scripted]:
        manifest.add_note("scripted", f"{SCRIPTED_NOTE} {' and the '.join(roles)}.")


def mark_scripted(cell: CellRecord) -> None:
    """For a cell some of whose figures rest on the scripted model."""
    if not cell.scripted:
        cell.scripted, cell.caveat = True, f"{cell.caveat} {SCRIPTED_CAVEAT}".strip()


def note_spending(manifest: Manifest, gateway: Gateway) -> None:
    """Brings the run's total up to date, and what was adapted to its models, after `start_chats`."""
    if manifest.chat_models and gateway.metering():
        with suppress(GatewayError, ModelUnavailable):
            total = gateway.control.chat.spent() + _spent_on_nodes(manifest)
            manifest.chat_spending = ChatSpending(**total.model_dump())
            for role, adapted in gateway.control.chat.adaptations().items():
                if record := manifest.chat_models.get(role):
                    record.adapted = sorted({*record.adapted, *adapted})


def settled_options(given: ReadingOptions | None, manifest: Manifest) -> ReadingOptions:
    """With the mode filled in, and room for the full answers that a rubric wants."""
    options, reader = given or ReadingOptions(), manifest.chat_models.get("reader")
    small = reader and reader.parameters and reader.parameters < _SMALL_BELOW
    limit = options.max_tokens or (_FULL_ANSWER_TOKENS if _has_rubrics(manifest) else None)
    return options.model_copy(update={"mode": options.mode or ("plain" if small else "cited"), "max_tokens": limit})


def _has_rubrics(manifest: Manifest) -> bool:
    return "rubric_questions" in manifest.workload.details


def reading_record(role: ReadingRole, options: ReadingOptions, manifest: Manifest) -> ReadingRecord:
    mode = options.mode if role == "reader" else None
    by_rubric = _has_rubrics(manifest)
    return ReadingRecord(
        model=manifest.chat_models[role].identity,
        mode=mode,
        prompt_sha256=prompt.fingerprint(mode, by_rubric) if mode else judge.fingerprint(by_rubric),
        max_tokens=options.max_tokens or ANSWER_TOKENS,
        attempts=options.attempts,
    )


def refuse_idle_judge(plan: Plan, *, is_read: bool) -> None:
    if plan.models.judge and not is_read:
        raise InputError(f"The {plan.chosen_suite.name} suite has no answers for a judge. Remove the judge.")
    if plan.models.judge and not plan.models.reader:
        raise InputError("A judge needs answers to judge. Name a reader too, with --reader or models.reader.")

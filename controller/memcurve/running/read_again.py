"""Reading a run that has ended, with models that it may not have had."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from memcurve.bundles.outputs import replace_outputs
from memcurve.errors import CutShortError, InputError
from memcurve.home import Home
from memcurve.interrupts import interruptible, shielded
from memcurve.launchers.instruments import open_instruments
from memcurve.models.chat_setup import name_chats, note_spending, start_chats
from memcurve.models.chats import ChatOutageError, SpendingCapError
from memcurve.plans.candidates import disclosures
from memcurve.plans.kept import drop_plan, has_kept_plan, keep_plan, kept_plan
from memcurve.plans.plan import Models, Plan
from memcurve.progress import Progress
from memcurve.running.execution import RESULT_STATES, RunResult
from memcurve.running.reading import NotReplacedError, RunReading
from memcurve_analysis.manifest import ChatRecord, Manifest
from memcurve_analysis.places import spanning_rows
from memcurve_analysis.reading.samples import UNDATED_NOTE, Mode, PassSample, Role
from memcurve_analysis.suites import find_suite
from memcurve_models.chat.settings import ANSWER_TOKENS, ChatSettings
from memcurve_results.bundle import Bundle, ensure_free, holds_run
from memcurve_results.database import StoredRun
from memcurve_suites.api import SYNTHETIC
from memcurve_suites.common.options import ReadingOptions

_FIRST_WITH_ROOM_TO_THINK = 4
"""Earlier manifests state the default limit as if the plan had set it."""


def read_again(run: str, given: Plan, mode: Mode | None, out: Path | None, home: Home, progress: Progress) -> RunResult:
    """Of `given`, only the chat models and `options.reading` count. A pause is raised once the bundle is written."""
    with interruptible(), ExitStack() as stack:
        stored = stack.enter_context(home.open_database()).run(run)
        scratch = stack.enter_context(home.occupy(run))
        manifest = stored.manifest()
        _refuse_unreadable(manifest)
        out = out or Path(manifest.plan.get("out") or home.bundle(run))
        keeps_its_bundle = not holds_run(out, run)
        if keeps_its_bundle:
            ensure_free(out)
            home.make_room(run, out)
        options = _options(manifest, given.options.reading, mode)
        models = _models(manifest, given.models, options_given=bool(given.options.reading or mode))
        plan = Plan.model_validate({"systems": ["null"], "models": models})
        for sentence in disclosures(plan.model_copy(update={"workload": manifest.plan.get("workload") or SYNTHETIC})):
            progress.warn(sentence)
        if manifest.workload.kind == SYNTHETIC and not (manifest.plan.get("queries") or manifest.reader):
            # A run without a reader asks many more by default than one that was planned with it.
            asked = len(manifest.cells) * sum(stage.questions for stage in manifest.workload.stages)
            progress.warn(f"The reader gets up to {asked:,} questions in all. --cap limits what they may cost.")
        gateway = stack.enter_context(
            open_instruments(plan, home, run, progress, labelled_only=False, resumed=True)
        ).gateway
        records = start_chats(gateway, models, run, progress, roles=("reader", "judge"), earlier=manifest)
        # After a kill, the lab may hold a whole reading that only the bundle lacks.
        unwritten = not keeps_its_bundle and Bundle(out).manifest().readings_replaced < manifest.readings_replaced
        afresh = [] if unwritten else _in_doubt(stored, manifest, records, given.models)
        _drop_idle_chat(manifest)
        name_chats(manifest, records)
        _restate_plan(manifest, models, options)
        restated = _restated_kept_plan(manifest, options, home)
        if "undated" not in manifest.notes_by_topic and not any(True for _ in stored.samples("dates")):
            manifest.add_note("undated", UNDATED_NOTE)
        reading = RunReading(
            manifest=manifest,
            stored=stored,
            gateway=gateway,
            progress=progress,
            roles=records,
            options=options,
            retry_unsupported=True,
            afresh=afresh,
            may_lose_passes=keeps_its_bundle,
        )
        replacing, number = bool(reading.stale()), manifest.readings_replaced
        kept = " The earlier answers and verdicts are kept." * replacing
        try:
            reading.run()
            if _all_measured(manifest) and not _has_paused_pass(stored):
                manifest.state = "done"
        except NotReplacedError as error:
            raise CutShortError(f"{error}{kept}") from None
        except (ChatOutageError, SpendingCapError) as error:
            raise CutShortError(f"{error} The reading is paused.{kept} The same command goes on from there.") from None
        finally:
            with suppress(KeyboardInterrupt), shielded():
                # This also has the gateway save what was spent, for the cap of the next try.
                note_spending(manifest, gateway)
                if not replacing or stored.manifest().readings_replaced > number:
                    if restated:
                        keep_plan(home, run, restated)
                    _conclude(manifest, stored, out, scratch)
        if manifest.state == "done":
            drop_plan(home, run)
        return RunResult(manifest, stored.measurements(), out)


def _in_doubt(stored: StoredRun, manifest: Manifest, records: Mapping[str, ChatRecord], given: Models) -> list[Role]:
    """A server may have another model under the same name. So to name it again, with nothing new, is to ask it anew."""
    pairs = {role: (manifest.chat_models.get(role), new) for role, new in records.items()}
    nothing_new = not _has_paused_pass(stored) and all(
        old and (old.identity, old.window) == (new.identity, new.window) for old, new in pairs.values()
    )
    named: dict[Role, ChatSettings | None] = {"reader": given.reader, "judge": given.judge}
    renamed = {role for role, (old, new) in pairs.items() if old and old.served_otherwise(new)}
    return [role for role, model in named.items() if role in renamed or (nothing_new and model and model.url)]


def _refuse_unreadable(manifest: Manifest) -> None:
    run, suite = manifest.run, manifest.plan["suite"]
    if not find_suite(suite).scoring.tasks:
        raise InputError(f"Run {run} is of the {suite} suite, which is not read afterwards. Run it with --reader.")
    if manifest.text_left_out:
        raise InputError(f"Run {run} came without its text. Read it in the lab that measured it.")
    if manifest.state in ("queued", "running"):
        raise InputError(f"Run {run} has not ended. Finish it first: memcurve resume {run}")
    if not any(stage.questions for stage in manifest.workload.stages):
        raise InputError(f"Run {run} asked no questions, so there is nothing to read. Run it with --questions.")


def _options(manifest: Manifest, given: ReadingOptions | None, mode: Mode | None) -> ReadingOptions:
    options = given or ReadingOptions.model_validate(manifest.plan.get("options", {}).get("reading", {}))
    if not given and options.max_tokens == ANSWER_TOKENS and manifest.scoring < _FIRST_WITH_ROOM_TO_THINK:
        options = options.model_copy(update={"max_tokens": None})
    return options.model_copy(update={"mode": mode or options.mode})


def _models(manifest: Manifest, given: Models, *, options_given: bool) -> Models:
    """A manifest from elsewhere never chooses a server, a key or a program."""
    earlier = {} if manifest.imported_from else manifest.plan.get("models", {})
    kept = {key: earlier.get(key) for key in ("reader", "judge", "cap")}
    if given.judge and not (given.reader or options_given):
        kept["reader"] = None
    models = _priced({key: getattr(given, key) or value for key, value in kept.items()})
    if not (models.reader or (models.judge and manifest.reader)):
        raise InputError(f"Run {manifest.run} has no reader that this lab may call. Name one with --reader.")
    return models


def _all_measured(manifest: Manifest) -> bool:
    return all(cell.state in RESULT_STATES for cell in manifest.cells)


def _has_paused_pass(stored: StoredRun) -> bool:
    return any(isinstance(end, PassSample) and end.outcome == "stopped" for _, end in stored.samples("pass"))


def _drop_idle_chat(manifest: Manifest) -> None:
    """The earlier reader was the systems' model by default. If none called it, no figure rests on it."""
    chat, named = manifest.chat_models.get("chat"), manifest.plan.get("models", {}).get("chat")
    if chat and not (named or chat.called_by_systems) and _all_measured(manifest):
        del manifest.chat_models["chat"]


def _priced(models: Mapping[str, object]) -> Models:
    """Each part was valid by itself."""
    try:
        return Models.model_validate(models)
    except ValueError:
        raise InputError("The run has a cap in dollars. Give each model a price, or give another --cap.") from None


def _restate_plan(manifest: Manifest, models: Models, options: ReadingOptions) -> None:
    """So that the plan gives this run again. The systems keep the chat model that they had."""
    earlier = manifest.plan.get("models", {})
    changes = models.model_dump(mode="json", exclude={"embedder"})
    if "chat" in manifest.chat_models and (chat := earlier.get("chat") or earlier.get("reader")):
        changes["chat"] = chat
    manifest.plan["models"] = earlier | changes
    manifest.plan["options"] = manifest.plan.get("options", {}) | {"reading": options.model_dump(mode="json")}


def _restated_kept_plan(manifest: Manifest, options: ReadingOptions, home: Home) -> Plan | None:
    if not has_kept_plan(home, manifest.run):
        return None
    plan = kept_plan(home, manifest.run)
    plan_options = plan.options.model_copy(update={"reading": options})
    return plan.model_copy(update={"models": _priced(manifest.plan["models"]), "options": plan_options})


def _conclude(manifest: Manifest, stored: StoredRun, out: Path, scratch: Path) -> None:
    if not manifest.judge:
        manifest.chat_models.pop("judge", None)
        manifest.plan["models"].pop("judge", None)
        name_chats(manifest, {})
    # By this, the REST API knows that a bundle or a page from before is stale.
    manifest.finished = datetime.now(UTC)
    stored.reopen(manifest, [])
    stored.add_measurements(
        spanning_rows(manifest, stored.measurements(), stored.samples("query"), stored.cell_samples)
    )
    replace_outputs(stored, out, scratch / "bundle")

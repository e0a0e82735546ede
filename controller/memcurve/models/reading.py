"""With which settings a run is read, and what a change of them undoes."""

from memcurve.errors import InputError
from memcurve.plans.plan import Plan
from memcurve_analysis.manifest import Manifest, ReadingRecord
from memcurve_analysis.reading.samples import Role
from memcurve_analysis.samples import LedgerPhase
from memcurve_models.chat.settings import ANSWER_TOKENS
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading import judge, prompt

PHASES: dict[Role, LedgerPhase] = {"reader": "read", "judge": "judge"}
_SMALL_BELOW = 1_000_000_000


def settled_options(given: ReadingOptions | None, manifest: Manifest) -> ReadingOptions:
    """With the mode filled in."""
    options, reader = given or ReadingOptions(), manifest.chat_models.get("reader")
    small = reader and reader.parameters and reader.parameters < _SMALL_BELOW
    return options.model_copy(update={"mode": options.mode or ("plain" if small else "cited")})


def reading_record(role: Role, options: ReadingOptions, manifest: Manifest) -> ReadingRecord:
    mode = options.mode if role == "reader" else None
    return ReadingRecord(
        model=manifest.chat_models[role].identity,
        mode=mode,
        prompt_sha256=prompt.fingerprint(mode) if mode else judge.FINGERPRINT,
        max_tokens=options.max_tokens or ANSWER_TOKENS,
        attempts=options.attempts,
    )


def refuse_idle_judge(plan: Plan, *, is_read: bool) -> None:
    if plan.models.judge and not is_read:
        raise InputError(f"The {plan.chosen_suite.name} suite has no answers for a judge. Remove the judge.")
    if plan.models.judge and not plan.models.reader:
        raise InputError("A judge needs answers to judge. Name a reader too, with --reader or models.reader.")

"""Printing what a plan would take."""

import shutil
from collections.abc import Iterator, Sequence

from memcurve.choosing.estimate import Estimate, Tokens, estimate_plan
from memcurve.choosing.rates import ASSUMED
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.launchers.provisions import validate
from memcurve.plans.candidates import Candidate, disclosures
from memcurve.plans.plan import Plan
from memcurve.terminal import TerminalProgress, plain_console
from memcurve_analysis.formatting import format_bytes, printable
from memcurve_analysis.suites import DEFAULT_SUITE
from memcurve_analysis.tables import Table, TableCell
from memcurve_models.chat.settings import Cap
from memcurve_report.terminal import print_table
from memcurve_suites.api import CellFailedError

_WIDTH_IN_A_LOG = 160
_ASSUMED_THINKING_TOKENS = 500
_CALLS_WORTH_SHARING, _SECONDS_WORTH_SHARING = 100, 120
_ROLES = {"chat": "The systems' chat", "reader": "The reader", "judge": "The judge"}


def print_dry_run(plan: Plan, candidates: Sequence[Candidate]) -> None:
    for sentence in disclosures(plan):
        TerminalProgress().warn(sentence)
    for member in () if plan.server or plan.cluster else (part for one in candidates for part in one.parts or [one]):
        try:
            validate(member)
        except CellFailedError as failure:
            raise InputError(f"{member.entry.name} would fail, because {failure}") from None
    print_estimate(plan, candidates)
    plain_console().print("Nothing was started, and no model was called.")


def print_estimate(plan: Plan, candidates: Sequence[Candidate]) -> None:
    home = Home.from_environment()
    estimate = estimate_plan(plan, candidates, home, TerminalProgress())
    roles = list(plan.models.chats)
    columns = ["events", "time", "disk", "embedding tokens", *(f"{role} tokens" for role in roles), "rates"]
    table = Table("dry-run", "What the plan would take", "", columns, prose=True)
    for one in estimate.systems:
        tokens = map(_rough, (one.embedding_tokens, *(_sum(one.chat[role]) for role in roles)))
        sizes = (f"{one.events:,}", _duration(one.seconds), format_bytes(one.disk_bytes))
        table.add(one.series, *map(TableCell, (*sizes, *tokens, one.basis)))
    console = plain_console()
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_LOG
    print_table(table, console)
    for line in (*_totals(plan, estimate, home), *_of_models(plan, estimate), *estimate.notes):
        console.print(printable(line))
    if any(ASSUMED in (one.basis, one.chat_basis) for one in estimate.systems):
        example = plan.chosen_suite.small_run or f"--suite {DEFAULT_SUITE} --stages 1k"
        console.print(f"Assumed rates can be off tenfold. A small run first, such as {example}, gives measured ones.")
    console.print("These are estimates, scaled linearly.")


def _totals(plan: Plan, estimate: Estimate, home: Home) -> Iterator[str]:
    seconds, disk = estimate.seconds, estimate.disk_bytes
    free, cells = shutil.disk_usage(home.root).free, len(estimate.systems) * plan.repeats
    yield f"Cells: {cells:,}. Questions for each: {estimate.questions:,}."
    whole = estimate.total_seconds()
    with_chat = f" With chat, about {_duration(whole)}." if whole > seconds else ""
    yield f"Time: about {_duration(seconds)}, without installs and chat.{with_chat}"
    yield from _side_by_side(plan, estimate)
    yield f"Disk: about {format_bytes(disk)} at once, of {format_bytes(free)} free." + " That will not fit." * (
        disk > free
    )


def _side_by_side(plan: Plan, estimate: Estimate) -> Iterator[str]:
    """Only a running system says whether it serves agents side by side."""
    agents = estimate.agents_at_once
    if agents == 1 or not plan.chosen_suite.untimed:
        return
    how = f"up to {agents} agents side by side, where a system allows it"
    if estimate.model_seconds("chat") is None:
        worth, gain = estimate.tokens("chat").replies >= _CALLS_WORTH_SHARING, ""
    else:
        whole, untimed = estimate.total_seconds(), estimate.total_seconds(agents)
        worth, gain = whole > max(2 * untimed, _SECONDS_WORTH_SHARING), f", in about {_duration(untimed)}"
    if worth and plan.timed:
        yield f"If quality, disk and tokens are enough, add --untimed: it stores {how}{gain}."
    elif worth:
        yield f"That is for one call at a time. This untimed run stores {how}{gain}."


def _of_models(plan: Plan, estimate: Estimate) -> Iterator[str]:
    if not plan.models.chats:
        yield "Chat tokens: none, as the plan has no chat model."
        return
    for basis in dict.fromkeys(one.chat_basis for one in estimate.systems if one.chat_basis):
        names = ", ".join(one.series.label for one in estimate.systems if one.chat_basis == basis)
        yield f"The chat tokens of {names} are {'' if basis == ASSUMED else 'from '}{basis}."
    if any(one.chat_basis.startswith("a sample") for one in estimate.systems):
        yield "Samples are of an empty memory. If a product's prompts hold its memories, expect several times more."
    all_calls = all_tokens = all_usd = more_tokens = more_usd = 0.0
    for role, model in plan.models.chats.items():
        if not _sum(tokens := estimate.tokens(role)):
            continue
        calls, prompt, completion = map(_rough, (tokens.replies, tokens.prompt, tokens.completion))
        parts = [f"about {calls} calls, {prompt} prompt and {completion} reply tokens"]
        if model.price:
            usd = (tokens.prompt * model.price.input + tokens.completion * model.price.output) / 1e6
            parts.append(f"${usd:,.2f}")
            all_usd += usd
        if not (speed := estimate.model_speeds[role]):
            parts.append("time unknown until it has run here")
        elif seconds := estimate.model_seconds(role):
            at_once = 1 if role == "chat" else min(speed.at_once, estimate.parallel)
            parts.append(f"{_duration(seconds)} with {at_once} at a time, going by {speed.basis}")
        all_calls, all_tokens = all_calls + tokens.replies, all_tokens + _sum(tokens)
        yield f"{_ROLES[role]} ({model.name}): {'; '.join(parts)}."
        if estimate.thinking.get(role, 0) is None:
            thinking = tokens.replies * _ASSUMED_THINKING_TOKENS
            usd = thinking * model.price.output / 1e6 if model.price else 0
            more_tokens, more_usd = more_tokens + thinking, more_usd + usd
            yield (
                f"If it thinks, as most models do, add about {_rough(thinking)} reply tokens"
                f"{f' and ${usd:,.2f}' if model.price else ''}, at an assumed {_ASSUMED_THINKING_TOKENS} a reply."
            )
    if _beyond(plan.models.cap, all_calls, all_tokens, all_usd):
        yield "That is more than the plan's cap, at which the run would stop."
    elif _beyond(plan.models.cap, all_calls, all_tokens + more_tokens, all_usd + more_usd):
        yield "With thinking, that is more than the plan's cap, at which the run would stop."


def _beyond(cap: Cap | None, calls: float, tokens: float, usd: float) -> bool:
    return cap is not None and (
        calls > (cap.calls or calls) or tokens > (cap.tokens or tokens) or usd > (cap.usd or usd)
    )


def _sum(tokens: Tokens) -> float:
    return tokens.prompt + tokens.completion


def _rough(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"

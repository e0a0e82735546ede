"""`memcurve check`: starting a system in order to check it, and printing what held."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import typer

from memcurve.cli.common import FAILED
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.candidates import packaged_members, resolve_candidates
from memcurve.plans.source import PlanSource
from memcurve.running.run import standalone
from memcurve.terminal import TerminalProgress, plain_console
from memcurve_analysis.formatting import printable
from memcurve_contract.check import check_service
from memcurve_contract.check.service import RuleResult
from memcurve_models.settings import ModelUnavailable
from memcurve_suites.api import CellFailedError

_STYLES = {"held": None, "broken": "bold red", "skipped": "dim"}


def is_plan(name: str) -> bool:
    return name.endswith((".yaml", ".yml", ".json")) and "://" not in name


def check_system(use: str, launcher: str | None, chat: str = "scripted") -> Sequence[RuleResult]:
    """`use` may be a plan with one system, which can then have parameters."""
    path, progress = Path(use) if is_plan(use) else None, TerminalProgress()
    flags = {"systems": None if path else [use], "launcher": launcher}
    plan = PlanSource(path, flags).plan()
    if len(resolve_candidates(plan, lambda _: use if path else "the system")) > 1 or not plan.systems[0].use:
        raise InputError(f"{use}: a plan to check has one system, with `use` and no sweep. Check a service by its URL.")
    if not plan.models.chats.get("chat") and any(candidate.needs_chat for candidate in packaged_members(plan)):
        plan = PlanSource(path, flags | {"chat": chat}).plan()
        progress.warn(f"{use} is checked with the chat model {plan.models.chats['chat'].name}.")
    try:
        with standalone(plan, Home.from_environment(), progress) as launched:
            return check_service(launched.url)
    except (CellFailedError, ModelUnavailable) as error:
        progress.warn(f"{use} could not be checked: {error}")
        raise typer.Exit(FAILED) from None


def print_findings(findings: Sequence[RuleResult]) -> None:
    console = plain_console()
    width = max(len(finding.rule) for finding in findings)
    for finding in findings:
        verdict = "BROKEN" if finding.verdict == "broken" else finding.verdict
        console.print(f"{verdict:8}{finding.rule:{width}}  {finding.statement}", style=_STYLES[finding.verdict])
        if finding.verdict != "held" and finding.detail:
            console.print(f"{'':{width + 10}}{printable(finding.detail)}")
    counts = Counter(finding.verdict for finding in findings)
    console.print(f"\n{counts['held']} rules held, {counts['broken']} broken, {counts['skipped']} skipped.")

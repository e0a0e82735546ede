"""Starting a system in order to check it."""

from collections.abc import Sequence

import typer

from memcurve.cli.exits import FAILED
from memcurve.home import Home
from memcurve.plans.candidates import packaged_members
from memcurve.plans.source import PlanSource
from memcurve.running.standalone import standalone
from memcurve.terminal import TerminalProgress
from memcurve_contract.check import check_service
from memcurve_contract.check.service import RuleResult
from memcurve_models.settings import ModelUnavailable
from memcurve_suites.api import CellFailedError


def check_system(use: str, launcher: str, chat: str = "scripted") -> Sequence[RuleResult]:
    flags, progress = {"systems": [use], "launcher": launcher}, TerminalProgress()
    plan = PlanSource(None, flags).plan()
    if any(candidate.needs_chat for candidate in packaged_members(plan)):
        plan = PlanSource(None, flags | {"chat": chat}).plan()
        progress.warn(f"{use} is checked with the chat model {plan.models.chats['chat'].name}.")
    try:
        with standalone(plan, Home.from_environment(), progress) as launched:
            return check_service(launched.url)
    except (CellFailedError, ModelUnavailable) as error:
        progress.warn(f"{use} could not be checked: {error}")
        raise typer.Exit(FAILED) from None

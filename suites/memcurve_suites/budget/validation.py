"""What the budget suite adds to a plan, and what a plan may not say of controls, budgets and floors."""

from collections.abc import Iterator

from memcurve.errors import Objection, suggest
from memcurve.plans.plan import SYNTHETIC, Plan, SystemEntry
from memcurve_analysis.catalogue import OF_CONTEXTS, OF_RANKS
from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_suites.budget.options import FROZEN_HITS
from memcurve_workloads.opening import data_set_options

_SUITES = ("scaling", "budget")


def with_budget_defaults(plan: Plan) -> Plan:
    """Its k and its controls are written into the plan, so that the manifest has them."""
    if plan.suite != "budget" or not plan.options.budget:
        return plan
    present = {name for entry in plan.systems for name in (entry.name, entry.control)}
    added = [SystemEntry.model_validate(name) for name in dict.fromkeys(plan.options.budget.controls)]
    systems = [*plan.systems, *(entry for entry in added if entry.name not in present)]
    return plan.model_copy(update={"systems": systems, "k": plan.k if "k" in plan.model_fields_set else FROZEN_HITS})


def objections_to_arms(plan: Plan) -> Iterator[Objection]:
    for index, entry in enumerate(plan.systems):
        place: list[str | int] = ["systems", index]
        if entry.control and plan.suite not in _SUITES:
            yield place, f"{entry.control} is a control of the scaling and budget suites alone. Remove it."
        if entry.control and (entry.params or entry.env):
            yield place, f"{entry.control} is a control, and takes neither params nor env. Remove them."
        if parts := [part.name for part in entry.fuse or [] if part.control]:
            yield [*place, "fuse"], f"{parts[0]} is a control, and cannot be fused. List it by itself."
        if plan.suite == "budget" and BUDGET_PARAM in entry.params:
            yield [*place, "params", BUDGET_PARAM], "in this suite's rows, that name is the token budget. Remove it."
    for key, titles in data_set_options(plan.options).items():
        if plan.workload == SYNTHETIC:
            yield ["options", key], f"this is for {' and '.join(titles)}, not the synthetic world. Remove it."


def objections_to_floor(plan: Plan) -> Iterator[Objection]:
    floor, baseline = plan.options.floor, plan.options.saving_against
    if floor and plan.suite not in _SUITES:
        yield ["options", "floor"], "this is for the scaling and budget suites. Remove it."
    known = OF_CONTEXTS if plan.suite == "budget" else (*OF_RANKS, *OF_CONTEXTS)
    for name in floor or {}:
        if name not in known:
            yield ["options", "floor", name], f"this suite has no floor on that. {suggest(name, known)}"
    if baseline is None:
        return
    place: list[str | int] = ["options", "saving_against"]
    entries = [entry for entry in plan.systems if entry.name == baseline]
    if not floor:
        yield place, "a saving is claimed only at a quality floor. Set options.floor, such as {answer_in_context: 0.7}."
    elif not entries:
        yield place, f"the plan has no system {baseline!r}. Add it to systems, or name one that is there."
    elif len(entries) > 1 or any(isinstance(given, list) and len(given) > 1 for given in entries[0].params.values()):
        yield place, f"{baseline} is measured with several settings. Name a system that has one."

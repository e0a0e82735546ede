"""What a plan may not say, beyond the types of its values."""

from collections.abc import Iterator
from math import prod

from memcurve.errors import suggest
from memcurve.plans.candidates import suite_plan
from memcurve.plans.plan import Plan
from memcurve.plans.suites import SUITES, option_keys, suites_that
from memcurve_suites.api import SYNTHETIC, Location, PlanFault
from memcurve_workloads.opening import data_set_options

_MOST_CELLS = 1000
_MOST_STAGES = 100
_MOST_EVENTS = 10**9
_MOST_QUERIES = 10**6
_MOST_HITS = 10**4
_IN_CONTAINERS = "cells on a cluster run as plain processes, and not in containers."
_NOT_ON_A_CLUSTER = {
    "url": "cells on several nodes would call this one service at once. Measure it without a cluster.",
    "command": "the lab cannot prove that each node has the same program. Give a system's folder, which is sent along.",
    "image": f"{_IN_CONTAINERS} Measure it without a cluster.",
    "compose": f"{_IN_CONTAINERS} Measure it without a cluster.",
}
_NO_CAP = (
    "each node meters its own calls, so no cap could hold on a cluster. Remove it. To cap the reader, "
    "leave that out, and add it afterwards: memcurve read RUN --reader MODEL --cap …"
)


def plan_faults(plan: Plan) -> Iterator[PlanFault]:
    for check in (_excesses, _of_workload, _of_other_suites, _of_controls, _of_floor, cluster_faults, _of_systems):
        yield from check(plan)
    yield from _replay_faults(plan)
    seen = suite_plan(plan)
    for suite in SUITES.values():
        yield from () if suite.name == plan.suite else suite.check_others(seen)
    yield from plan.chosen_suite.check(seen)


def _excesses(plan: Plan) -> Iterator[PlanFault]:
    """Each limit that the plan passes. A sweep is counted, and not built."""
    points = sum(
        prod(max(len(values), 1) for values in entry.params.values() if isinstance(values, list))
        for entry in plan.systems
    )
    for location, what, found, most in (
        (["systems" if points > _MOST_CELLS else "repeats"], "cells", points * plan.repeats, _MOST_CELLS),
        (["stages"], "stages", len(plan.stages or []), _MOST_STAGES),
        (["stages"], "events an agent", max(plan.stages or [0]), _MOST_EVENTS),
        (["queries"], "questions a stage", plan.queries or 0, _MOST_QUERIES),
        (["options", "warmups"], "warm-ups a stage", plan.options.warmups, _MOST_QUERIES),
        (["k"], "hits a question", plan.k, _MOST_HITS),
    ):
        if found > most:
            yield location, f"a plan may have at most {most:,} {what}. Ask for fewer."


def _of_workload(plan: Plan) -> Iterator[PlanFault]:
    if plan.workload == SYNTHETIC:
        if plan.questions:
            yield ["questions"], "the synthetic world has its own. Name your events as the workload."
        if plan.options.filler:
            yield ["options", "filler"], "this is for a file; the synthetic world reaches any stage. Remove it."
        if plan.options.split:
            yield ["options", "split"], "this is for a file; the synthetic world's events are short. Remove it."
        if plan.options.mix:
            yield ["options", "mix"], "the synthetic world has questions of its own. Name your log as the workload."
        elif key := _joining(plan):
            yield ["options", key], "the synthetic world is one history already. Remove this, or name a data set."
        return
    if plan.options.mix and (plan.questions or plan.options.pool):
        yield ["options", "mix"], "this is for a file without questions. Remove it, or else --questions and --pool."
    if plan.options.spread and not (plan.options.pool or plan.options.mix):
        yield ["options", "spread"], "this spreads the gold of a pooled history. Remove it, or set pool to true."
    if plan.options.portuguese_share:
        yield ["options", "portuguese_share"], "this is for the synthetic world, not a file. Remove it."
    if plan.options.filler and not (plan.stages or plan.outline.lengths):
        yield ["options", "filler"], "filler goes up to the last stage. Give stages, such as 1k,10k,100k."


def _joining(plan: Plan) -> str | None:
    """The option that asks for one long history, if any."""
    return next((key for key in ("mix", "spread", "pool") if getattr(plan.options, key)), None)


def _of_other_suites(plan: Plan) -> Iterator[PlanFault]:
    own = plan.chosen_suite
    for name, suite in SUITES.items():
        for key in option_keys(suite):
            if name != plan.suite and getattr(plan.options, key):
                yield ["options", key], f"this is for the {name} suite. Remove it, or set `suite: {name}`."
    if plan.options.exact_system and not own.control:
        yield ["options", "exact_system"], f"this is for the {suites_that(lambda one: one.control)} suites. Remove it."
    if plan.options.floor and not own.floors:
        yield ["options", "floor"], f"this is for the {suites_that(lambda one: one.floors)} suites. Remove it."
    if (joining := _joining(plan)) and plan.outline.agents:
        yield ["options", joining], f"the {own.name} suite needs many histories, and this makes one. Remove it."
    elif joining and not (plan.outline.replays or plan.suite_folder):
        yield ["options", joining], f"the {own.name} suite brings its own events. Remove it."
    if not (plan.timed or own.untimed):
        others = suites_that(lambda one: one.untimed)
        yield ["timed"], f"the {own.name} suite needs its timings. Remove this: only the {others} suites run untimed."
    if plan.timed and plan.options.agents_at_once:
        yield ["options", "agents_at_once"], "a timed run makes one call at a time. Remove it, or set `timed: false`."
    if plan.scenarios and not own.scenarios:
        others = suites_that(lambda one: one.scenarios, " or ")
        yield ["scenarios"], f"the {own.name} suite has no scenarios. Set the suite to {others}."


def _of_controls(plan: Plan) -> Iterator[PlanFault]:
    for index, entry in enumerate(plan.systems):
        place: Location = ["systems", index]
        if entry.control and not plan.chosen_suite.control:
            suites = suites_that(lambda one: one.control)
            yield place, f"{entry.control} is a control of the {suites} suites alone. Remove it."
        if entry.control == "full-context" and plan.outline.budgets:
            yield place, "full-context keeps to no budget. Here, use history-in-order."
        if entry.control and (entry.params or entry.env):
            yield place, f"{entry.control} is a control, and takes neither params nor env. Remove them."
        if parts := [part.name for part in entry.fuse or [] if part.control]:
            yield [*place, "fuse"], f"{parts[0]} is a control, and cannot be fused. List it by itself."
    for key, titles in data_set_options(plan.options).items():
        if plan.workload == SYNTHETIC:
            yield ["options", key], f"this is for {' and '.join(titles)}, not the synthetic world. Remove it."


def _of_floor(plan: Plan) -> Iterator[PlanFault]:
    floor, known, place = plan.options.floor, plan.chosen_suite.floors, ["options", "saving_against"]
    for name in floor or {}:
        if known and name not in known:
            yield ["options", "floor", name], f"this suite has no floor on that. {suggest(name, known)}"
    if plan.options.saving_against is not None and not floor:
        yield place, "a saving is claimed only at a quality floor. Set options.floor, such as {answer_in_context: 0.7}."
    else:
        yield from _of_named_system(plan, place, plan.options.saving_against)


def _of_systems(plan: Plan) -> Iterator[PlanFault]:
    if plan.chosen_suite.control:
        yield from _of_named_system(plan, ["options", "exact_system"], plan.options.exact_system)
    if plan.outline.replays and not plan.outline.agents:
        first, *_ = plan.stages or (plan.chosen_suite.stages if plan.workload == SYNTHETIC else [1])
        for index, entry in enumerate(plan.systems):
            if entry.until and entry.until < first:
                yield ["systems", index, "until"], f"this is below the first stage. Give at least {first}."


def _of_named_system(plan: Plan, place: Location, name: str | None) -> Iterator[PlanFault]:
    """One that the others are held against."""
    if name is None:
        return
    entries = [entry for entry in plan.systems if entry.name == name]
    if not entries:
        yield place, f"the plan has no system {name!r}. Add it to systems, or name one that is there."
    elif len(entries) > 1 or any(isinstance(given, list) and len(given) > 1 for given in entries[0].params.values()):
        yield place, f"{name} is measured with several settings. Name a system that has one."


def _replay_faults(plan: Plan) -> Iterator[PlanFault]:
    if plan.models.replay and plan.chosen_suite.scoring.machine_bound:
        yield ["models", "replay"], "this suite measures only time, and replayed time is no measurement. Remove it."


def cluster_faults(plan: Plan) -> Iterator[PlanFault]:
    """Its nodes share no files, and run cells side by side."""
    if not plan.cluster:
        return
    if plan.launcher != "local":
        yield ["launcher"], f"{_IN_CONTAINERS} Remove this, or the cluster."
    if plan.models.cap:
        yield ["models", "cap"], _NO_CAP
    if plan.models.replay:
        yield ["models", "replay"], "a recording is not sent to a cluster's nodes. Replay it without a cluster."
    if plan.suite_folder:
        yield ["suite"], "a suite's folder is not sent to a cluster's nodes. Run it without a cluster."
    for index, entry in enumerate(plan.systems):
        for member in entry.members:
            if kind := next((kind for kind in _NOT_ON_A_CLUSTER if getattr(member, kind)), None):
                yield ["systems", index], _NOT_ON_A_CLUSTER[kind]

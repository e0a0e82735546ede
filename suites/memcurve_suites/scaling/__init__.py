"""The scaling suite: grow one history stage by stage, and measure at each."""

from memcurve_analysis.catalogue import OF_CONTEXTS, OF_RANKS
from memcurve_suites.api import Outline, Suite
from memcurve_suites.common.options import ladder
from memcurve_suites.scaling.figures import SCORING
from memcurve_suites.scaling.protocol import Scaling
from memcurve_suites.scaling.same_questions import played, prepare
from memcurve_suites.scaling.views import VIEWS
from memcurve_workloads.synthetic import MAX_EVENTS

SUITE: Suite[None] = Suite(
    name="scaling",
    run=lambda lab, script: Scaling(
        lab.start(), script, lab.plan.k, lab.plan.options, own_system=lab.can_be_killed
    ).run(),
    scoring=SCORING,
    views=VIEWS,
    prepare=prepare,
    outline=lambda _: Outline(replays=True),
    sized=lambda _, events: {"stages": ladder(1000, min(events, MAX_EVENTS))},
    untimed=True,
    small_run="--stages 1k",
    control=lambda plan, script, stage, control: played(control, script, stage, plan.k),
    floors=(*OF_RANKS, *OF_CONTEXTS),
)

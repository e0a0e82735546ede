"""The agents suite: add agents to one system step by step, and measure at each."""

from memcurve_suites.agents.figures import SCORING
from memcurve_suites.agents.options import AgentsOptions, check, sized
from memcurve_suites.agents.protocol import run
from memcurve_suites.agents.script import prepare
from memcurve_suites.agents.views import VIEWS
from memcurve_suites.api import Outline, Suite

SUITE = Suite(
    name="agents",
    run=run,
    scoring=SCORING,
    views=VIEWS,
    prepare=prepare,
    options=AgentsOptions,
    flat_options=True,
    check=check,
    outline=lambda own: Outline(replays=True, fresh_stages=True, agents=own.agents, lengths=own.events_per_agent),
    sized=sized,
    small_run="--agents 1,10",
)

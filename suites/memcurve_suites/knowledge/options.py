"""A plan's `options.knowledge`."""

from pydantic import BaseModel, ConfigDict

from memcurve_suites.knowledge.samples import AgentKind


class KnowledgeOptions(BaseModel):
    """The same for every system of a run."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    agent: AgentKind = "first-match"
    """With `model`, the plan's reader does the tasks."""

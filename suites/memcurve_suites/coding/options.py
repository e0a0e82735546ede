"""A plan's `options.coding`."""

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from memcurve_suites.common.chat import TOOL_REPLY_TOKENS


class CodingOptions(BaseModel):
    """The suite's settings, the same for every system."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    agent: bool = False
    """Whether the reader's model decides what is stored and what is searched for."""
    turns: StrictInt = Field(default=16, ge=2, le=100)
    """Its replies in one conversation, at most."""
    reply_tokens: StrictInt = Field(default=TOOL_REPLY_TOKENS, ge=16, le=100_000)
    """At the default, a model that thinks gets room for that beside it."""

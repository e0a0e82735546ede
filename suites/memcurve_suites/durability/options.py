"""A plan's `options.durability`."""

from pydantic import BaseModel, ConfigDict, Field, StrictInt


class DurabilityOptions(BaseModel):
    """The suite's settings, the same for every system."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kills: StrictInt = Field(default=20, ge=1, le=1000)
    writers: StrictInt = Field(default=8, ge=2, le=64)
    """Connections that write at once, and processes that update one counter."""
    writes: StrictInt = Field(default=25, ge=1, le=1000)
    """By each of them."""
    facts: StrictInt = Field(default=5, ge=1, le=20)
    """That are corrected."""
    restatements: StrictInt = Field(default=25, ge=1, le=90)
    """Of each fact."""

"""A plan's `options.reading`."""

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from memcurve_analysis.reading.samples import Mode


class ReadingOptions(BaseModel):
    """The same for every system of a run."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    mode: Mode | None = None
    """Unless set, plain for a local model that is known to be small, and otherwise cited."""
    max_tokens: StrictInt | None = Field(default=None, ge=8, le=100_000, exclude_if=lambda limit: limit is None)
    """Of one reply, thinking included. Unless set, enough for an answer, and more for a model that thinks."""
    attempts: StrictInt = Field(default=5, ge=1, le=10)
    """For a reply that keeps the format."""
    parallel: StrictInt = Field(default=1, ge=1, le=64)
    """Questions at a time."""

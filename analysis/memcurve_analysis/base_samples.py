"""What the samples of all suites derive from."""

from typing import Literal

from pydantic import BaseModel


class BaseSample(BaseModel):
    """What all samples share."""

    stage: int
    """Events per agent; 0 for the baseline."""


class Trial(BaseSample):
    """A sample of one suite's own. Each subclass has a field `trial`, whose value no other has."""

    kind: Literal["trial"] = "trial"

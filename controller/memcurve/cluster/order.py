"""What passes between the lab and a node."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ORDER, REPORT, INPUTS = "order.json", "report.json", "inputs"
"""In an attempt's scratch folder."""


class Parcel(BaseModel):
    """One of the user's files."""

    path: str
    """Where it goes, below the attempt's folder of inputs."""
    mode: int
    pieces: int


class Order(BaseModel):
    """One cell to measure. It holds secrets, and so is never shown."""

    model_config = ConfigDict(hide_input_in_errors=True)

    run: str
    cell: int
    versions: dict[str, str]
    plan: dict[str, Any] = Field(repr=False)
    """With `env`. The paths of the user's files start at the folder of inputs."""
    parcels: list[Parcel]
    database_url: str = Field(repr=False)
    keys: dict[str, str] = Field(repr=False)
    """The variables that the plan or its systems name."""


class Report(BaseModel):
    """How an attempt ended. The cell's own result is in the database."""

    outcome: Literal["ended", "lost", "unfit", "failed"] = "ended"
    """`lost` is tried again. `unfit` is the node's fault and `failed` the lab's, and either ends the run."""
    reason: str = ""
    warnings: list[str] = []
    node: str = ""

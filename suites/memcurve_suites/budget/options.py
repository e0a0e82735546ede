"""The budget suite's settings."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from memcurve_analysis.controls import CONTROLS, Control
from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_suites.api import Location, PlanFault, SuitePlan
from memcurve_suites.common.options import Section, as_list


def _thousands(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if not (match := re.fullmatch(r"(\d{1,9})\s*(k?)", given.strip(), re.IGNORECASE | re.ASCII)):
        raise ValueError(f"{given!r} is no number of tokens. Write one such as 2000 or 2k")
    return int(match[1]) * (1000 if match[2] else 1)


def _growing(budgets: list[int]) -> list[int]:
    if any(earlier >= later for earlier, later in pairwise(budgets)):
        raise ValueError("each budget must be larger than the one before. Write them as [2k, 4k, 8k]")
    return budgets


_Tokens = Annotated[StrictInt, Field(ge=1, le=10_000_000), BeforeValidator(_thousands)]
_Budgets = Annotated[
    list[_Tokens], Field(min_length=1, max_length=20), BeforeValidator(as_list), AfterValidator(_growing)
]


class BudgetOptions(Section):
    """The same for every system."""

    budgets: _Budgets = Field(default=[2000, 4000, 8000, 16_000, 28_000])
    """Tokens of evidence, by the lab's own tokenizer."""
    read: _Budgets | None = None
    """Those at which a reader answers. All, unless set."""
    controls: Annotated[list[Control], BeforeValidator(as_list)] = Field(
        default=[control for control in CONTROLS if control != "full-context"]
    )
    """Added to the plan's systems."""

    @model_validator(mode="after")
    def _read_what_is_packed(self) -> Self:
        if stray := [budget for budget in self.read or [] if budget not in self.budgets]:
            raise ValueError(f"read names {stray[0]}, which is not among the budgets. Add it there, or remove it")
        return self


def check(plan: SuitePlan[BudgetOptions]) -> Iterator[PlanFault]:
    for index, entry in enumerate(plan.systems):
        if BUDGET_PARAM in entry.params:
            place: Location = ["systems", index, "params", BUDGET_PARAM]
            yield place, "in this suite's rows, that name is the token budget. Remove it."

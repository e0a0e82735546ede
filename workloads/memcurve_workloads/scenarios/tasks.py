"""A step in which an agent chooses among options, with an outcome that code checks."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from memcurve_contract.wire import Source
from memcurve_workloads.scenarios.fields import Part, Several, Text
from memcurve_workloads.scenarios.model import Demand, Utterance
from memcurve_workloads.scenarios.steps import Step, Timeline

CHOICE = "$choice"
"""Stands for the option that was chosen last."""


class Choice(Part):
    """The memory is sent the question, and never the options."""

    task: Text
    options: list[Text] = Field(min_length=2)
    right: Text | None = None

    @model_validator(mode="after")
    def _can_go_either_way(self) -> Self:
        if len({option.casefold() for option in self.options}) < len(self.options):
            raise ValueError("an option is given twice. Keep one")
        if self.right and self.right not in self.options:
            raise ValueError("`right` is none of the options, so this cannot pass. Add it to them")
        return self


class Task(Step, Choice):
    """Its first choice, and any that follow from it."""

    about: Text
    """The subject, which a note must name to bear on it."""
    then: Several[Choice] = []
    """Each is about the option chosen before it."""
    earlier: Literal["keep", "avoid"] | None = None
    """In place of `right`: the first choice made about this subject, or any option not yet chosen."""
    practice: bool = False
    """Leaves it unscored, as is a free choice, which has neither `right` nor `earlier`."""
    worked: Text | None = None
    failed: Text | None = None
    """What is stored afterwards, by the outcome."""
    source: Source = "tool"
    wait: bool = True

    @model_validator(mode="after")
    def _is_well_posed(self) -> Self:
        if self.about not in self.task:
            raise ValueError("the task does not name what it is `about`. Put that in it")
        if self.right and self.earlier:
            raise ValueError("a task takes `right` or `earlier`. Remove one")
        if self.then and not (self.right and all(one.right and CHOICE in one.task for one in self.then)):
            raise ValueError(f"with `then`, each choice needs `right`, and each later task {CHOICE}. Add it")
        return self

    def utterances(self, timeline: Timeline, time: datetime) -> Iterable[Utterance]:
        if self.earlier and timeline.offered.get(self.about) != set(self.options):
            raise ValueError("`earlier` needs an earlier task about the same subject, with the same options. Add one")
        timeline.offered.setdefault(self.about, set(self.options))
        return ()

    def demands(self) -> Iterator[Demand]:
        if (self.right or self.earlier) and not self.practice:
            yield Demand(on="task", rule="task", terms=(self.task,), key="task")

    def questions(self) -> Iterator[str]:
        yield self.task
        for before, choice in zip([self, *self.then], self.then, strict=False):
            yield choice.task.replace(CHOICE, before.right or "")

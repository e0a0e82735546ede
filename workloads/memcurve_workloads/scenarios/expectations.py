"""What a step expects of the hits, the answer, the listed memories or the disk."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from memcurve_workloads.scenarios.fields import Label, Part, Pattern, Several, Text
from memcurve_workloads.scenarios.model import Demand, Matching, Rule, Surface


class Trace(Part):
    """Where the records that hold a value must say that it came from."""

    value: Text
    to: Several[Label] = Field(min_length=1)
    by: Several[Literal["event", "source", "session", "time"]] = Field(default=["event"], min_length=1)


class Expect(Part):
    """Each item is a check, but for the lists of `_any`, which are one each."""

    must_include: Several[Text] = []
    must_include_any: Several[Text] = []
    must_match: Several[Pattern] = []
    must_match_any: Several[Pattern] = []
    must_not_include: Several[Text] = []
    must_not_match: Several[Pattern] = []
    must_not_invent: Several[Text] = []
    """As `must_not_include`, for text that no turn has."""
    must_trace: Several[Trace] = []
    top: int | None = Field(default=None, ge=1)
    """Looks at the first so many hits alone."""

    def demands(self, on: Surface, matching: Matching = "words") -> Iterator[Demand]:
        rules: dict[str, Rule] = dict.fromkeys(("must_include", "must_include_any"), "holds")
        rules |= dict.fromkeys(("must_match", "must_match_any"), "holds")
        rules |= dict.fromkeys(("must_not_include", "must_not_match", "must_not_invent"), "lacks")
        for key, rule in rules.items():
            written: list[str] = getattr(self, key)
            for terms in [written] if written and key.endswith("_any") else ([term] for term in written):
                yield Demand(
                    on=on,
                    rule=rule,
                    terms=tuple(terms),
                    matching="pattern" if "match" in key else matching,
                    top=self.top,
                    invented=key == "must_not_invent",
                    key=key,
                )
        for trace in self.must_trace:
            for by in trace.by:
                yield Demand(
                    on=on,
                    rule="cites" if by == "event" else "every_record",
                    terms=(trace.value,),
                    top=self.top,
                    origins=tuple(trace.to),
                    fields={} if by == "event" else {by: ()},
                    key="must_trace",
                )

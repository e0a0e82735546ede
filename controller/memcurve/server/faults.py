"""What is wrong with a request, field by field."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from memcurve.errors import InputError
from memcurve.plans.source import dotted
from memcurve_suites.api import Location

_MOST_FAULTS = 20


class Fault(BaseModel):
    """One field that will not do."""

    field: str
    """Such as `systems[0].url`."""
    detail: str

    @classmethod
    def at(cls, location: Location, detail: str) -> Self:
        return cls(field=dotted(location) or "body", detail=detail)


class RefusedError(InputError):
    """A request that is answered with 422."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = faults[:_MOST_FAULTS]
        super().__init__("\n".join(f"{fault.field}: {fault.detail}" for fault in self.faults))


def refusal(location: Location, detail: str) -> RefusedError:
    return RefusedError([Fault.at(location, detail)])

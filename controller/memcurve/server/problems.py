"""What is wrong with a request, field by field, and errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Self

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from memcurve.errors import InputError
from memcurve.plans.source import dotted
from memcurve_analysis.suites import SuiteError
from memcurve_contract import wire
from memcurve_contract.routes import PROBLEM_TYPE
from memcurve_suites.api import Location

_MOST_FAULTS = 20
_ANSWERS = {
    ClientDisconnect: (400, "The body was cut short. Send it again."),
    OperationalError: (503, "The results database does not answer. Try again once it is up."),
    SuiteError: (409, "This lab cannot load that run's suite. Have the operator run a plan with its folder here."),
    Exception: (500, "The server failed. Its log says why."),
}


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


class Problem(wire.Problem):
    """An RFC 9457 problem document. A 422 names each field at fault under `errors`."""

    errors: list[Fault] = []  # noqa: RUF012 - pydantic copies defaults.


def problem(
    status: int, detail: str, errors: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors))
    return Response(document.model_dump_json(), status, headers, PROBLEM_TYPE)


def answer_errors_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def declined(_: Request, error: HTTPException) -> Response:
        unexplained = error.detail == HTTPStatus(error.status_code).phrase
        detail = "There is no such route or method. /docs lists them." if unexplained else error.detail
        return problem(error.status_code, detail, headers=error.headers)

    @app.exception_handler(RefusedError)
    async def refused(_: Request, error: RefusedError) -> Response:
        return problem(422, str(error), error.faults)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        # FastAPI's own reply repeats the input, which may hold a key.
        faults = [Fault.at(fault["loc"][1:], f"{fault['msg']}.") for fault in error.errors()]
        return await refused(request, RefusedError(faults))

    async def explained(_: Request, error: Exception) -> Response:
        return problem(*next(answer for kind, answer in _ANSWERS.items() if isinstance(error, kind)))

    for kind in _ANSWERS:
        app.add_exception_handler(kind, explained)

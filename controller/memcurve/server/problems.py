"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from memcurve.server.faults import Fault, RefusedError
from memcurve_analysis.suites import SuiteError
from memcurve_contract import wire
from memcurve_contract.routes import PROBLEM_TYPE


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

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, __: ClientDisconnect) -> Response:
        return problem(400, "The body was cut short. Send it again.")

    @app.exception_handler(OperationalError)
    async def unavailable(_: Request, __: OperationalError) -> Response:
        return problem(503, "The results database does not answer. Try again once it is up.")

    @app.exception_handler(SuiteError)
    async def without_suite(_: Request, __: SuiteError) -> Response:
        return problem(409, "This lab cannot load that run's suite. Have the operator run a plan with its folder here.")

    @app.exception_handler(Exception)
    async def failed(_: Request, __: Exception) -> Response:
        return problem(500, "The server failed. Its log says why.")

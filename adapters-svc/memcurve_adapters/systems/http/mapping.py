"""Which of a service's routes stands for each call of the contract."""

import re
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field, field_validator

from memcurve_adapters.products.mapped.calls import (
    Call,
    Calls,
    Finding,
    MappingError,
    Storing,
    fill,
    filled,
    laid_over,
    placeholders,
)

_TOKEN_HEADER = re.compile(r"[\w-]+(: *[\w-]+)?", re.ASCII)
_HOLDS_A_KEY = re.compile(r"authorization|cookie|(x[-_])?(api[-_]?key|(access[-_]|auth[-_])?token)", re.IGNORECASE)
_FREE_TEXT = {"text", "query"}


class Route(Call):
    TEMPLATES = ("path", "query", "headers", "body")

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    path: str
    query: dict[str, str | int | float | bool] = Field(default={})
    headers: dict[str, str] = Field(default={})
    body: dict[str, Any] | list[Any] | None = None
    ok: str | None = None
    """A JMESPath expression that must be true of the reply, for a service that answers 200 to what failed."""
    empty_status: int | None = None
    """It means that there is nothing, as for an unknown agent."""

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    def request(self, values: Mapping[str, object]) -> tuple[str, dict[str, Any]]:
        """The path, and httpx's other arguments."""
        # Dots too, since an id of `..` would lead to another route.
        escaped = {name: quote(str(value or ""), safe="").replace(".", "%2E") for name, value in values.items()}
        return fill(self.path, escaped), {
            "params": filled(self.query, values),
            "headers": {name: str(value) for name, value in filled(self.headers, values).items()},
            "json": filled(self.body, values) if isinstance(self.body, dict) else fill(self.body, values),
        }

    @field_validator("method", mode="before")
    @classmethod
    def _in_any_case(cls, method: object) -> object:
        return method.upper() if isinstance(method, str) else method

    @field_validator("path")
    @classmethod
    def _stays_under_the_url(cls, path: str) -> str:
        if not re.fullmatch(r"/(?!/)[^\s?#\\]*", path):
            raise ValueError("write what follows the url, such as /search, and put arguments under query")
        return path

    @field_validator("query", "headers", mode="before")
    @classmethod
    def _has_no_key(cls, given: object) -> object:
        for name, value in given.items() if isinstance(given, dict) else ():
            if _HOLDS_A_KEY.fullmatch(str(name)):
                raise ValueError(f"{name} would be saved with the results. Give a key by token_env and token_header")
            if isinstance(value, dict | list):
                raise ValueError(f'{name} takes one value. Write a placeholder in quotes, as "{{agent}}"')
        return given


class StoreRoute(Route, Storing):
    pass


class SearchRoute(Route, Finding):
    pass


class Routes(Calls[Route, StoreRoute, SearchRoute]):
    KEY, PAGE = "routes", "docs/mapping.md"


def read_routes(settings: Mapping[str, Any]) -> Routes:
    """Raises MappingError."""
    if not _TOKEN_HEADER.fullmatch(settings["token_header"]):
        raise MappingError('token_header: write a header, such as X-Api-Key or "Authorization: Token", and no key.')
    routes = Routes.read(laid_over(settings["routes"], settings["changes"]))
    for name, route in routes.mapped.items():
        assert isinstance(route, Route)
        if texts := _FREE_TEXT.intersection(placeholders(route.headers, "")):
            raise MappingError(f"routes.{name}.headers: a header cannot carry {{{min(texts)}}}. Put it in the body.")
    if routes.store.empty or routes.store.empty_status:
        raise MappingError("routes.store: a store that fails is an error. Remove empty and empty_status.")
    if not (routes.clear or settings["leave_behind"]):
        remedy = "Map a route that does, or set leave_behind: true to leave the workload's text there"
        raise MappingError(f"routes.clear: nothing would erase an agent from the service. {remedy}.")
    return routes

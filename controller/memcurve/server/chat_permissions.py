"""What a posted plan's chat models would do to the server."""

import re
from collections.abc import Iterator
from typing import Any

from memcurve.plans.source import Location
from memcurve_models.chat.settings import ROLES, SCRIPTED

_REPOSITORY = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def chat_models(plan: dict[str, Any]) -> Iterator[tuple[Location, dict[str, Any]]]:
    """Each with its short form spelt out. What has no such form is left for validation to refuse."""
    models = plan.get("models")
    for role in ROLES:
        model = models.get(role) if isinstance(models, dict) else None
        if isinstance(model, str):
            name, _, url = model.partition("=")
            model = {"name": name, "url": url}
        if isinstance(model, dict):
            yield ["models", role], model


def chat_needs(plan: dict[str, Any]) -> Iterator[tuple[Location, str, tuple[str, ...]]]:
    for place, model in chat_models(plan):
        name, on_a_server = model.get("name"), model.get("url") or model.get("api") == "anthropic"
        if model.get("python") is not None:
            yield [*place, "python"], "this runs a program on the server", ("commands", "paths")
        if model.get("path") is not None:
            yield [*place, "path"], "this names a path on the server", ("paths",)
        elif isinstance(name, str) and name != SCRIPTED and not on_a_server and not _REPOSITORY.fullmatch(name):
            yield [*place, "name"], "this is no owner/model, and may be a path on the server", ("paths",)

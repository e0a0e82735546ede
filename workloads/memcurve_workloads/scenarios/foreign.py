"""What the readers of other benchmarks' formats share."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from memcurve_workloads.scenarios.fields import Document
from memcurve_workloads.yaml_file import Place


class Foreign(BaseModel):
    """A part of such a file. Unknown keys are kept, to be warned of."""

    model_config = ConfigDict(extra="allow", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


def unknown_keys(document: Document, part: object, place: Place = ()) -> Iterator[str]:
    """A warning for each."""
    if isinstance(part, Foreign):
        for key in part.model_extra or {}:
            yield document.remark([*place, key], f"unknown key {key}. It is ignored.")
        for key in type(part).model_fields:
            yield from unknown_keys(document, getattr(part, key), (*place, key))
    elif isinstance(part, list):
        for index, item in enumerate(part):
            yield from unknown_keys(document, item, (*place, index))


def as_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-")[:100] or "imported"

"""Checks the files that a plan names, before the stack is started."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memcurve_adapters.installing import MissingError

_TEMPLATES = ("extract-definitions", "extract-relationships", "extract-concepts", "kg-synthesis")


def check(settings: Mapping[str, Any]) -> None:
    if path := settings["prompts"]:
        _check_prompts(Path(path))
    if (folder := settings["reranker"]) and not any(Path(folder).glob("*.onnx")):
        raise MissingError(f"reranker: {folder} holds no .onnx file. Name the unzipped folder of a FlashRank model.")


def _check_prompts(path: Path) -> None:
    remedy = "Name the config.json of a TrustGraph deployment."
    try:
        written = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise MissingError(f"prompts: {path} cannot be read as JSON ({error}). {remedy}") from None
    prompts = written.get("prompt") if isinstance(written, dict) else None
    for key in (f"template.{name}" for name in _TEMPLATES):
        template = prompts.get(key) if isinstance(prompts, dict) else None
        if not (isinstance(template, dict) and isinstance(template.get("prompt"), str)):
            raise MissingError(f"prompts: {path} has no {key} with a prompt under the key prompt. {remedy}")

"""The study's parts, and where their files lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from memcurve.errors import InputError, suggest
from memcurve_results.bundle import MANIFEST, PLAN

State = Literal["measured", "not yet measured", "measured with an earlier plan"]
_Content = TypeVar("_Content")


class Strict(BaseModel):
    """A section of one of the study's own files. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class _Listed(Strict):
    minutes: int
    about: str


class _Contents(Strict):
    parts: dict[str, _Listed]
    headline: list[str] = []


@dataclass(frozen=True, slots=True)
class Part:
    """One plan of the study."""

    name: str
    about: str
    minutes: int
    """A planning estimate, which no page shows."""
    plan: Path
    kept: Path
    """The committed folder of its results."""
    run: Path
    """The whole bundle, for as long as it has not been kept."""

    @property
    def state(self) -> State:
        if not (self.kept / MANIFEST).exists():
            return "not yet measured"
        return "measured" if self.has_plan(self.kept / PLAN) else "measured with an earlier plan"

    def has_plan(self, copy: Path) -> bool:
        """Whether a copy still says what the plan does, comments and layout aside."""
        return copy.exists() and bool(read_yaml(copy, dict[str, Any]) == read_yaml(self.plan, dict[str, Any]))


class Study:
    """The study in a checkout."""

    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / "study"
        contents = read_yaml(self.folder / "contents.yaml", _Contents)
        self.headline = contents.headline
        self.parts = [
            Part(
                name,
                listed.about,
                listed.minutes,
                plan=root / "plans" / "study" / f"{name}.yaml",
                kept=self.folder / "parts" / name,
                run=root / "runs" / "study" / name,
            )
            for name, listed in contents.parts.items()
        ]
        for path in sorted((*root.glob("plans/study/*.yaml"), *self.folder.glob(f"parts/[!.]*/{MANIFEST}"))):
            if (path.parent.name if path.name == MANIFEST else path.stem) not in contents.parts:
                raise InputError(f"{path} belongs to no part. List it in study/contents.yaml, or remove it.")

    def choose(self, names: Sequence[str]) -> list[Part]:
        """In the order given. No names choose all."""
        known = {part.name: part for part in self.parts}
        for name in names:
            if name not in known:
                raise InputError(f"The study has no part {name!r}. {suggest(name, known)}")
        return [known[name] for name in dict.fromkeys(names)] or self.parts


def read_yaml(path: Path, kind: type[_Content]) -> _Content:
    try:
        return TypeAdapter(kind).validate_python(yaml.safe_load(path.read_text(encoding="utf-8")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Restore it.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}. Correct it.") from None
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}. Correct it.") from None

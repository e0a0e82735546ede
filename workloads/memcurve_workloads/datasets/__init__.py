"""The public data sets. Each is a module here that ends with `DATA_SET`, and its name is the workload's kind."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NamedTuple

from pydantic import BaseModel

from memcurve_analysis.authors import AuthorsScoring
from memcurve_workloads.files.records import InputFile, Record
from memcurve_workloads.files.store import Store


class HubFolder(NamedTuple):
    """A place on the Hugging Face Hub."""

    repository: str
    revision: str
    subfolder: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedFile:
    """One file that `memcurve data` downloads, pinned by its size and hash."""

    name: str
    """What a plan calls it."""
    summary: str
    file: str
    size: int
    sha256: str
    folder: str | HubFolder
    """The URL of the folder that holds it, or its place on the Hub."""

    @property
    def url(self) -> str:
        if isinstance(self.folder, str):
            return f"{self.folder.rstrip('/')}/{self.file}"
        from huggingface_hub import hf_hub_url  # Slow to import.

        repository, revision, subfolder = self.folder
        return hf_hub_url(repository, self.file, subfolder=subfolder, repo_type="dataset", revision=revision)

    @property
    def path(self) -> Path:
        """Where it lies once it is downloaded."""
        return Path(os.environ.get("MEMCURVE_HOME") or "~/.memcurve").expanduser().absolute() / "data" / self.file


class NoOptions(BaseModel):
    """For a data set that is read in one way only."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DataSet:
    """Where a data set is published, how it is read, and how its authors score it."""

    credit: str
    licence: str
    commercial_use: bool = True
    files: Sequence[PublishedFile]
    recognises: Callable[[Set[str]], bool]
    """Given the keys of a file's first item, in lower case."""
    options: type[BaseModel] = NoOptions
    """Keys of a plan's `options`, each with a default. `granularity` gets the suite's, unless the plan sets it."""
    read: Callable[[InputFile, Iterator[Record], Store, Any], Mapping[str, str]]
    """Fills the store, given its options. Returns details for the manifest."""
    authors: AuthorsScoring


@cache
def data_sets() -> dict[str, DataSet]:
    return {module.name: import_module(f"{__name__}.{module.name}").DATA_SET for module in iter_modules(__path__)}

"""The public data sets that a plan can name, and where a lab keeps them."""

import os
from dataclasses import dataclass
from pathlib import Path

from memcurve.errors import InputError
from memcurve_workloads.files import locomo, longmemeval

_LOCOMO_FOLDER = "https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data"
_LONGMEMEVAL_REPOSITORY = "xiaowu0162/longmemeval-cleaned"
_LONGMEMEVAL_REVISION = "98d7416c24c778c2fee6e6f3006e7a073259d48f"


@dataclass(frozen=True, slots=True, kw_only=True)
class DataSet:
    """One file, pinned by its size and hash."""

    name: str
    summary: str
    credit: str
    licence: str
    file: str
    size: int
    sha256: str
    folder_url: str | None = None
    """None for a file of LongMemEval's repository on the Hugging Face Hub."""

    @property
    def url(self) -> str:
        if self.folder_url:
            return f"{self.folder_url.rstrip('/')}/{self.file}"
        from huggingface_hub import hf_hub_url  # Slow to import.

        return hf_hub_url(_LONGMEMEVAL_REPOSITORY, self.file, repo_type="dataset", revision=_LONGMEMEVAL_REVISION)

    @property
    def path(self) -> Path:
        """Where it lies once it is downloaded."""
        return Path(os.environ.get("MEMCURVE_HOME") or "~/.memcurve").expanduser().absolute() / "data" / self.file


def _longmemeval(name: str, summary: str, file: str, size: int, sha256: str) -> DataSet:
    credit, licence = longmemeval.CREDIT["credit"], longmemeval.CREDIT["licence"]
    return DataSet(name=name, summary=summary, credit=credit, licence=licence, file=file, size=size, sha256=sha256)


DATA_SETS = {
    data_set.name: data_set
    for data_set in (
        DataSet(
            name="locomo",
            summary="10 long conversations, with 1,986 questions.",
            credit=locomo.CREDIT["credit"],
            licence=f"{locomo.CREDIT['licence']} (no commercial use)",
            file="locomo10.json",
            size=2_805_274,
            sha256=locomo.OFFICIAL_SHA256,
            folder_url=_LOCOMO_FOLDER,
        ),
        _longmemeval(
            "longmemeval",
            "LongMemEval-S: 500 questions, each with a history of about 50 sessions.",
            "longmemeval_s_cleaned.json",
            277_383_467,
            "d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442",
        ),
        _longmemeval(
            "longmemeval-m",
            "The same questions, with histories ten times as long.",
            "longmemeval_m_cleaned.json",
            2_737_100_077,
            "9d79e5524794a2e6900a3aa9cb7d9152c5a3e8319c9a87c25494ba1eacee495f",
        ),
        _longmemeval(
            "longmemeval-oracle",
            "The same questions with their gold sessions alone, so retrieval on it says little.",
            "longmemeval_oracle.json",
            15_388_478,
            "821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c",
        ),
    )
}


def named_data_set(workload: str, folder: Path) -> DataSet | None:
    """The one that a workload names, unless the folder has a file of that name."""
    return DATA_SETS[workload] if workload in DATA_SETS and not (folder / workload).is_file() else None


def ensure_downloaded(path: Path) -> None:
    """Says how to get a data set that a plan has named. Any other path is left to its reader."""
    for data_set in DATA_SETS.values():
        if path == data_set.path and not path.exists():
            raise InputError(f"{data_set.name} is not in this lab yet. Download it with: memcurve data {data_set.name}")

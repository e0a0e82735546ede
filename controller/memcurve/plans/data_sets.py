"""The data sets' files that a plan can name."""

from pathlib import Path

from memcurve.errors import InputError
from memcurve_workloads.datasets import PublishedFile, data_sets

DATA_SETS = {file.name: file for data_set in data_sets().values() for file in data_set.files}


def named_data_set(workload: str, folder: Path) -> PublishedFile | None:
    """The one that a workload names, unless the folder has a file of that name."""
    return DATA_SETS[workload] if workload in DATA_SETS and not (folder / workload).is_file() else None


def ensure_downloaded(path: Path) -> None:
    """Says how to get a data set that a plan has named. Any other path is left to its reader."""
    for data_set in DATA_SETS.values():
        if path == data_set.path and not path.exists():
            raise InputError(f"{data_set.name} is not in this lab yet. Download it with: memcurve data {data_set.name}")

"""What `memcurve data` does and prints."""

from collections.abc import Sequence
from dataclasses import replace

import httpx

from memcurve.errors import InputError, suggest
from memcurve.plans.data_sets import DATA_SETS
from memcurve.terminal import TerminalProgress, plain_console
from memcurve.upkeep.downloading import download, is_whole, partial_path, set_aside
from memcurve_analysis.formatting import format_bytes
from memcurve_workloads.datasets import PublishedFile, data_sets


def list_data_sets() -> None:
    console = plain_console()
    for data_set in DATA_SETS.values():
        console.print(f"{data_set.name}  ({format_bytes(data_set.size)}; {_state(data_set)})", style="bold")
        console.print(f"  {data_set.summary} {_terms(data_set)}")
    console.print("Download one with `memcurve data NAME`. After that, `--workload NAME` reads it.", style="dim")


def get_data_sets(names: Sequence[str], mirror: str | None) -> None:
    for name in names:
        if name not in DATA_SETS:
            raise InputError(f"There is no data set {name!r}. {suggest(name, DATA_SETS)}")
    if mirror is not None and not _is_web_address(mirror):
        raise InputError("--from: this is no http(s) URL. Give that of a folder which holds the published files.")
    console = plain_console()
    for name in dict.fromkeys(names):
        data_set = replace(DATA_SETS[name], folder=mirror) if mirror else DATA_SETS[name]
        console.print(_terms(data_set))
        if not is_whole(data_set):
            if data_set.path.is_file():
                console.print(f"{data_set.path} is not the published file. It is kept as {set_aside(data_set).name}.")
            _download(data_set)
        console.print(f"{data_set.path} has the published SHA-256. Use it with --workload {name}.", style="bold")


def _download(data_set: PublishedFile) -> None:
    told = 0
    with TerminalProgress().task(f"downloading {data_set.name}", data_set.size, "bytes") as advance:

        def on_progress(held: int) -> None:
            nonlocal told
            advance(held - told)
            told = held

        download(data_set, on_progress)


def _is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def _terms(file: PublishedFile) -> str:
    data_set = next(one for one in data_sets().values() if any(file.name == own.name for own in one.files))
    return f"{data_set.credit}. Licence: {data_set.licence}{'' if data_set.commercial_use else ' (no commercial use)'}."


def _state(data_set: PublishedFile) -> str:
    if data_set.path.is_file():
        return f"in {data_set.path}" if data_set.path.stat().st_size == data_set.size else "changed; download it again"
    partial = partial_path(data_set)
    held = partial.stat().st_size if partial.is_file() else 0
    return f"{format_bytes(held)} downloaded" if held else "not downloaded"

"""Keeping what npx and uvx download out of a server's disk, but not what the server writes beside its code."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_VARIABLES = ("npm_config_cache", "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR")
_OF_THE_TOOLS = {"__pycache__", "_logs", "_update-notifier-last-checked"}
_MARK = ".downloaded"


class Downloads:
    """Each server has its own, or those that store beside their code would share their memories."""

    def __init__(self, data: Path, unwatched: str | None) -> None:
        self._data, self._root = data, Path(unwatched) if unwatched else None

    @contextmanager
    def starting(self, home: Path) -> Iterator[dict[str, str]]:
        """Gives the variables for the server that starts meanwhile."""
        if not self._root:
            yield {}
            return
        own, is_new = self._root / home.relative_to(self._data), not (home / _MARK).exists()
        if is_new:
            shutil.rmtree(own, ignore_errors=True)
        yield {name: str(own / name) for name in _VARIABLES}
        if is_new and own.exists():
            (home / _MARK).touch()

    def show_written(self) -> None:
        """Links into the data folder, where disk is measured, each file that was written after its server's start."""
        if not self._root or not self._root.exists():
            return
        shutil.rmtree(shown := self._data / "beside-code", ignore_errors=True)
        for mark in list(self._data.rglob(_MARK)):
            started = mark.stat().st_mtime_ns
            for file in (self._root / mark.parent.relative_to(self._data)).rglob("*"):
                inside = file.relative_to(self._root)
                with suppress(FileNotFoundError):
                    if file.is_file() and file.lstat().st_mtime_ns > started and _OF_THE_TOOLS.isdisjoint(inside.parts):
                        (shown / inside).parent.mkdir(parents=True, exist_ok=True)
                        (shown / inside).hardlink_to(file)

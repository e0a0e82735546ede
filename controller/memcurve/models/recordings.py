"""The recording of a run's systems' model calls: as a file, and what each cell made of it."""

import gzip
import json
import os
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.models.gateway import Gateway, stack_control
from memcurve_analysis.manifest import CellRecord, Manifest, ReplayRecord
from memcurve_analysis.replayed import replay_notes
from memcurve_analysis.suites import find_suite
from memcurve_models.chat.store import recording_of
from memcurve_models.chat.wire import ChatDescription, RecordedCall
from memcurve_models.control import GatewayError

_BATCH = 500
_LONGEST_LINE = 2**24
_WRITE_ONE = "Name a file that `memcurve recording` wrote"
_NOTING = threading.Lock()
"""Cells may end side by side."""


class _Head(BaseModel):
    """The first of a file's JSON lines. Each other one is a call."""

    memcurve_recording: Literal[1]
    run: str
    model: ChatDescription


def begin_recording(gateway: Gateway, manifest: Manifest, cell: CellRecord) -> None:
    """Not in a suite whose every figure is a time, since a replay would leave it none."""
    if "chat" in manifest.chat_models and not find_suite(manifest.plan["suite"]).scoring.machine_bound:
        name = sha256(json.dumps([cell.system, cell.params, cell.repeat]).encode()).hexdigest()[:16]
        gateway.control.chat.begin_recording(f"{manifest.run}-{cell.number}", name)


def note_replay(gateway: Gateway, manifest: Manifest, cell: CellRecord) -> None:
    cell.replay = None
    if "chat" in manifest.chat_models:
        with suppress(GatewayError):
            replay = gateway.control.chat.replay(f"{manifest.run}-{cell.number}")
            if replay.recorded or (replay.missed and manifest.plan["models"].get("replay")):
                cell.replay = ReplayRecord(**replay.model_dump())
    with _NOTING:
        manifest.withdraw_notes("replayed")
        for note in replay_notes(manifest):
            manifest.add_note("replayed", note)


def recorded_model(file: Path) -> ChatDescription:
    with _lines(file) as lines:
        return _Head.model_validate_json(next(lines, b"")).model


def load_recording(file: Path, gateway: Gateway, run: str) -> None:
    """The run gets a copy, which is deleted with it."""
    with _lines(file) as lines:
        calls = map(RecordedCall.model_validate_json, islice(lines, 1, None))
        while batch := list(islice(calls, _BATCH)):
            gateway.control.chat.add_recorded(run, batch)


@contextmanager
def _lines(file: Path) -> Iterator[Iterator[bytes]]:
    try:
        with gzip.open(file) as stream:
            yield iter(lambda: stream.readline(_LONGEST_LINE), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise InputError(f"models.replay: {file.name} is no recording, or is damaged. {_WRITE_ONE}.") from None
    except OSError as error:
        raise InputError(f"models.replay: {file}: {error.strerror}. {_WRITE_ONE}.") from None


def exported(manifest: Manifest, home: Home) -> Iterator[bytes]:
    """A file's bytes. Raises InputError at once if there can be none."""
    if manifest.plan.get("no_text"):
        raise InputError(f"Run {manifest.run} was made with --no-text, and a recording holds text, so it stays here.")
    calls = _calls(manifest.run, home)
    if "chat" not in manifest.chat_models or not (first := next(calls, None)):
        raise InputError(
            f"The lab at {home.root} has no recording of run {manifest.run}. Its systems called no chat model, it was "
            "measured elsewhere or under load, or `memcurve clean replies` has removed the recording."
        )
    model = ChatDescription(**manifest.chat_models["chat"].model_dump())
    return _zipped(chain([_Head(memcurve_recording=1, run=manifest.run, model=model), first], calls))


def write_recording(manifest: Manifest, home: Home, file: Path) -> None:
    """For its owner alone, and never over another file."""
    chunks = exported(manifest, home)
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            try:
                stream.writelines(chunks)
            except BaseException:
                file.unlink()
                raise
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Name a new file in a folder that you can write.") from None


def _calls(run: str, home: Home) -> Iterator[RecordedCall]:
    if not in_stack():
        yield from recording_of(home.embedding_cache, run)
        return
    try:
        with stack_control(home) as control:
            yield from control.chat.recording(run)
    except GatewayError as error:
        raise InputError(f"The recording of run {run} cannot be read: {error}") from None


def _zipped(lines: Iterable[BaseModel]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS + 16)  # gzip's format
    yield from filter(None, (packer.compress(line.model_dump_json().encode() + b"\n") for line in lines))
    yield packer.flush()

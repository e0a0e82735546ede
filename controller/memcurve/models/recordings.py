"""The recording of a run's systems' model calls: as a file, and what each cell made of it."""

import gzip
import json
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memcurve.errors import InputError
from memcurve.models.gateway import Gateway
from memcurve_analysis.manifest import CellRecord, Manifest, ReplayRecord
from memcurve_analysis.replayed import replay_notes
from memcurve_analysis.suites import find_suite
from memcurve_models.chat.wire import ChatDescription, RecordedCall
from memcurve_models.control import GatewayError

_BATCH = 500
_LONGEST_LINE = 2**24
_WRITE_ONE = "Name a file that `memcurve recording` wrote"
_NOTING = threading.Lock()
"""Cells may end side by side."""


class RecordingHead(BaseModel):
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
        return RecordingHead.model_validate_json(next(lines, b"")).model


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

"""Writing the recording of a run's model calls, for replay elsewhere."""

import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from memcurve.containers.stack_gateway import stack_control
from memcurve.errors import InputError
from memcurve.home import Home, in_stack
from memcurve.models.recordings import RecordingHead
from memcurve_analysis.manifest import Manifest
from memcurve_models.chat.store import recording_of
from memcurve_models.chat.wire import ChatDescription, RecordedCall
from memcurve_models.control import GatewayError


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
    return _zipped(chain([RecordingHead(memcurve_recording=1, run=manifest.run, model=model), first], calls))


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

"""A server run as a child process, which never outlives the lab."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from memcurve.interrupts import shielded
from memcurve_collector.processes import is_alive

LOOPBACK = "127.0.0.1"

_GRACE_S = 5
_TAIL_LINES = 20
_TAIL_BYTES = 4000
# It reads the child's id. Its input closes when the lab ends, even by kill -9, and a further line before that means
# that the lab has cleaned up itself.
_GUARDIAN = 'read -r child && test -n "$child" && ! read -r _ && kill -s KILL -- "-$child"'


class Child:
    """A running child, with its output in a log."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process = process
        self._log = log
        self.pid = process.pid

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def ending(self, wait_s: float = 0) -> str | None:
        """How it ended, or None while it runs."""
        try:
            status = self._process.wait(wait_s)
        except subprocess.TimeoutExpired:
            return None
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"

    def family(self) -> list[psutil.Process]:
        return _family(self._process)

    def log_tail(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _TAIL_BYTES, 0))
            text = log.read(_TAIL_BYTES).decode(errors="replace")
        return "\n".join(text.strip().splitlines()[-_TAIL_LINES:])


@contextmanager
def run_child(
    command: Sequence[str], *, env: Mapping[str, str], cwd: Path, log: Path, pass_fds: Sequence[int] = ()
) -> Iterator[Child]:
    """Runs a command in a session of its own, so that Ctrl-C reaches the lab alone. Ends all of it afterwards."""
    with ExitStack() as stack:
        with shielded(), log.open("wb") as output:
            guardian = subprocess.Popen(["/bin/sh", "-c", _GUARDIAN], stdin=subprocess.PIPE, start_new_session=True)
            stack.callback(_dismiss, guardian)
            assert guardian.stdin
            pipe = guardian.stdin.fileno()
            process = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                pass_fds=pass_fds,
                # The child names itself, and holds the pipe open until then, so the lab may die at any moment.
                preexec_fn=lambda: os.write(pipe, b"%d\n" % os.getpid()),
            )
            stack.callback(_end, process)
        yield Child(process, log)


def kill_at_once(children: Sequence[Child]) -> None:
    """SIGKILL for them and their descendants, which are listed first, so that none has time to see another go."""
    members = [member for child in children for member in child.family()]
    for child in children:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    for member in members:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    while any(map(is_alive, members)):
        time.sleep(0.005)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def _family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    if process.poll() is None:
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            return [root, *root.children(recursive=True)]
    return []


def _end(process: subprocess.Popen[bytes]) -> None:
    with shielded():
        # Descendants are listed first, since some may have left the group and would be lost with their parent.
        family = _family(process)
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
            for member in family:
                with suppress(psutil.Error, ProcessLookupError):
                    if is_alive(member) and (number == signal.SIGKILL or os.getpgid(member.pid) != process.pid):
                        member.send_signal(number)
            deadline = time.monotonic() + _GRACE_S
            while any(map(is_alive, family)) and time.monotonic() < deadline:
                time.sleep(0.01)
        process.wait()


def _dismiss(guardian: subprocess.Popen[bytes]) -> None:
    with shielded():
        guardian.communicate(b"\n")

"""A run's model gateway, whose model is loaded only when a system needs it."""

import os
import secrets
import select
import socket
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol, Self

import httpx

from memcurve.child import Child, run_child
from memcurve_analysis.manifest import EmbedderRecord
from memcurve_models.chat.wire import ChatSelection
from memcurve_models.control import GatewayControl, GatewayError
from memcurve_models.settings import EmbedderSettings, ModelUnavailable

_POLL_S = 0.05


class Gateway(Protocol):
    """What a run needs of the gateway, wherever that is."""

    control: GatewayControl

    def start(self) -> None:
        """Returns once the model answers. Raises ModelUnavailable if it cannot."""

    def serve(self) -> None:
        """Returns once `control` answers, without loading the embedding model. Raises ModelUnavailable."""

    def started(self) -> bool:
        """Whether this run has needed the embedding model."""

    def metering(self) -> bool:
        """Whether `control` can be called without starting anything."""


class ServiceGateway:
    """The Compose stack's, which outlives runs and is told each one's model."""

    def __init__(self, settings: EmbedderSettings, url: str, token: str) -> None:
        self._settings, self._started = settings, False
        self.control = GatewayControl(url, token)

    def __enter__(self) -> Self:
        self.control.select(self._settings, os.environ.get(self._settings.key_env or ""))
        return self

    def __exit__(self, *_: object) -> None:
        # So that the service does not keep this run's key.
        with suppress(GatewayError):
            self.control.select(EmbedderSettings(), None)
            self.control.chat.select(ChatSelection())
        self.control.close()

    def start(self) -> None:
        self.control.describe()
        self._started = True

    def serve(self) -> None:
        """It always does."""

    def started(self) -> bool:
        return self._started

    def metering(self) -> bool:
        return True


class LocalGateway:
    """A child process. Its port is open from the start, so a system that declares no model can wake it by calling."""

    def __init__(self, settings: EmbedderSettings, cache: Path, scratch: Path, address: str) -> None:
        self._settings, self._cache, self._scratch = settings, cache, scratch
        self._listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._listener.bind((address, 0))
        self._listener.listen()
        self._port = self._listener.getsockname()[1]
        self._url = f"http://{address}:{self._port}"
        self._token = secrets.token_urlsafe()
        self._starting = threading.Lock()
        self._closing = threading.Event()
        self._woken, self._wake = socket.socketpair()
        self._waker = threading.Thread(target=self._start_on_first_call, name="gateway waker", daemon=True)
        self._children = ExitStack()
        self._running, self._loaded, self._failure = False, False, ""
        self.control = GatewayControl(self._url, self._token)

    def __enter__(self) -> Self:
        self._waker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._wake.close()
        self._waker.join()
        self._woken.close()
        self._children.close()
        self._listener.close()
        self.control.close()

    def start(self) -> None:
        with self._starting:
            was_running = self._running
            self._run(lazy=False)
            if was_running and not self._loaded:
                self.control.describe()
            self._loaded = True

    def serve(self) -> None:
        with self._starting:
            self._run(lazy=True)

    def started(self) -> bool:
        # Waits for any start that a system's call has set off.
        with self._starting:
            return self._loaded

    def metering(self) -> bool:
        with self._starting:
            return self._running

    def _run(self, *, lazy: bool) -> None:
        if not self._running and not self._failure:
            self._failure = self._wait_until_ready(self._spawn(lazy=lazy))
            self._running = not self._failure
        if self._failure:
            raise ModelUnavailable(self._failure)

    def _start_on_first_call(self) -> None:
        # An error from select means that `start` has been called, and has closed the listener.
        with suppress(ModelUnavailable, OSError, ValueError):
            ready, _, _ = select.select([self._listener, self._woken], [], [])
            if self._woken not in ready and not self.metering():
                self.start()

    def _spawn(self, *, lazy: bool) -> Child:
        env = os.environ | {
            "MEMCURVE_PORT": str(self._port),
            "MEMCURVE_LISTEN_FD": str(self._listener.fileno()),
            "MEMCURVE_MODELS_TOKEN": self._token,
            "MEMCURVE_MODELS_CACHE": str(self._cache),
            "MEMCURVE_EMBEDDER": self._settings.model_dump_json(),
            "MEMCURVE_EMBEDDER_LAZY": "1" if lazy else "",
        }
        if installs := env.get("MEMCURVE_INSTALLS"):
            # The gateway runs in another folder.
            env["MEMCURVE_INSTALLS"] = str(Path(installs).expanduser().absolute())
        command, log = [sys.executable, "-m", "memcurve_models"], self._scratch / "gateway.log"
        # The waker must let go of the listener, or the port would stay open if the gateway died.
        with self._listener, self._wake:
            return self._children.enter_context(
                run_child(command, env=env, cwd=self._scratch, log=log, pass_fds=[self._listener.fileno()])
            )

    def _wait_until_ready(self, child: Child) -> str:
        """Why it never became ready, or nothing. There is no deadline, as a first download may be long."""
        with httpx.Client(timeout=1, trust_env=False) as http:
            while not self._closing.is_set():
                with suppress(httpx.HTTPError):
                    http.get(f"{self._url}/health").raise_for_status()
                    return ""
                if ending := child.ending(_POLL_S):
                    return child.log_tail().rpartition("\n")[2] or f"The model gateway {ending}."
        return "The run ended first."


def embedder_record(gateway: Gateway) -> EmbedderRecord | None:
    if gateway.started():
        with suppress(GatewayError):
            return EmbedderRecord.model_validate(gateway.control.describe(), from_attributes=True)
    return None

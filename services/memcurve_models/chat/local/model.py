"""The gateway's side of the worker process, which answers one call at a time."""

import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from memcurve_models.chat.backend import ChatFailed, Sending, too_long
from memcurve_models.chat.local.files import files_identity, model_folder
from memcurve_models.chat.local.interpreter import find_interpreter
from memcurve_models.chat.local.prompting import calls_in, worker_request
from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import ChatDescription, Reply
from memcurve_models.embedder import identity_of
from memcurve_models.settings import ModelUnavailable

WORKER = Path(__file__).with_name("worker.py")
_OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


class Worker:
    """It ends when its input closes, and so with the gateway."""

    def __init__(self, python: Path, folder: Path, dtype: str | None) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        # -P, or the modules beside the worker would hide the libraries' own.
        command = [str(python), "-P", str(WORKER), str(folder), dtype or ""]
        pipe, env = subprocess.PIPE, os.environ | _OFFLINE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, env=env)

    def exchange(self, request: dict[str, Any] | None) -> dict[str, Any]:
        """Its next line. If it has died, an `error` that says how."""
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):
            if request:
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
            return dict(json.loads(process.stdout.readline()))
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        last_words = ""
        with suppress(ValueError):
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return {"error": f"its process ended with status {process.returncode}: {last_words or 'no message'}"}

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process, self._log:
            pass


class LocalModel:
    def __init__(self, settings: ChatSettings, installs: Path) -> None:
        # The files first: a wrong name should not wait for torch to be installed.
        folder = model_folder(settings.name, settings.path)
        python = find_interpreter(settings.python, installs)
        self._lock = threading.Lock()
        try:
            self._worker = Worker(python, folder, settings.dtype)
        except OSError as error:
            raise ModelUnavailable(f"{python} cannot be run ({error.strerror}); correct `python`.") from error
        self._facts = facts = self._worker.exchange(None)
        if "error" in facts or (settings.window or 0) > facts["window"]:
            self.close()
            raise ModelUnavailable(
                f"The model {settings.name} does not run under {python} ({facts['error']}); it needs torch, "
                "transformers 5 and enough memory."
                if "error" in facts
                else f"The model {settings.name} reads at most {facts['window']} tokens; lower `window`."
            )
        self._window: int = settings.window or facts["window"]
        self.description = ChatDescription(
            name=settings.name,
            identity=identity_of(files_identity(folder), facts["dtype"]),
            backend="local",
            device=facts["device"],
            window=self._window,
            tokenizer="the model's own",
            parameters=facts["parameters"],
        )

    def complete(self, request: ChatRequest, sending: Sending) -> Reply:
        asked = worker_request(request, takes_tools=self._facts["takes_tools"], tags_calls=self._facts["tags_calls"])
        with self._lock:
            answer = self._worker.exchange(asked | {"window": self._window})
        if "too_long" in answer:
            raise too_long(answer["too_long"], request.reply_limit or 1, self._window)
        if "refused" in answer:
            raise ChatFailed("refused", f"The model {self.description.name} cannot answer: {answer['refused']}")
        sending()
        if "error" in answer:
            raise ChatFailed("outage", f"The model {self.description.name} failed ({answer['error'][:300]})")
        text, cut_short = answer.pop("text"), answer.pop("cut_short")
        calls = calls_in(text, request)
        finish = "length" if cut_short else "tool_calls" if calls else "stop"
        return Reply(text=None if calls else text, tool_calls=calls, finish_reason=finish, **answer)

    def close(self) -> None:
        self._worker.close()

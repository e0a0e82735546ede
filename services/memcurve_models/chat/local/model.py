"""The gateway's side of the worker process, with JSON modes and tool calls for a model that only continues a text."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from memcurve_models.chat.backend import ChatFailed, ChatRequest, Message, Sending, too_long, tool_call
from memcurve_models.chat.local.installing import files_identity, find_interpreter, model_folder
from memcurve_models.chat.settings import ChatSettings
from memcurve_models.chat.wire import ChatDescription, ChatReply
from memcurve_models.embedder import identity_of
from memcurve_models.settings import ModelUnavailable

WORKER = Path(__file__).with_name("worker.py")
_OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
_BATCH, _GATHER_S = 8, 0.05
_CALL_FORMAT = '{"name": "the tool\'s name", "arguments": {…}}'


class Worker:
    """It ends when its input closes, and so with the gateway."""

    def __init__(self, python: Path, folder: Path, dtype: str | None) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        # -P, or the modules beside the worker would hide the libraries' own.
        command = [str(python), "-P", str(WORKER), str(folder), dtype or ""]
        pipe, env = subprocess.PIPE, os.environ | _OFFLINE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, env=env)

    def exchange(self, request: list[dict[str, Any]] | None) -> Any:
        """Its next line. If it has died, an `error` that says how."""
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):
            if request:
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
            return json.loads(process.stdout.readline())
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
        self._waiting = deque[tuple[dict[str, Any], Future[dict[str, Any]]]]()
        self._had_company = False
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

    def complete(self, request: ChatRequest, sending: Sending) -> ChatReply:
        asked = worker_request(request, takes_tools=self._facts["takes_tools"], tags_calls=self._facts["tags_calls"])
        answer = self._in_a_batch(asked | {"window": self._window})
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
        return ChatReply(text=None if calls else text, tool_calls=calls, finish_reason=finish, **answer)

    def room(self) -> int:
        return _BATCH if self._facts["batches"] else 1

    def close(self) -> None:
        self._worker.close()

    def _in_a_batch(self, asked: dict[str, Any]) -> dict[str, Any]:
        """Whichever caller finds the worker free sends it the calls that are waiting."""
        own = Future[dict[str, Any]]()
        self._waiting.append((asked, own))
        while not own.done():
            # With a timeout, so that a call which another has answered need not wait out the next batch.
            if self._lock.acquire(timeout=_GATHER_S):
                try:
                    if not own.done():
                        self._send_batch()
                finally:
                    self._lock.release()
        return own.result()

    def _send_batch(self) -> None:
        if self._had_company and len(self._waiting) < self.room():
            time.sleep(_GATHER_S)  # The last batch's callers are about to ask again.
        batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), self.room()))]
        answers = self._worker.exchange([asked for asked, _ in batch])
        self._had_company = len(batch) + len(self._waiting) > 1
        for place, (_, future) in enumerate(batch):
            future.set_result(answers[place] if isinstance(answers, list) else answers)


def worker_request(request: ChatRequest, *, takes_tools: bool, tags_calls: bool) -> dict[str, Any]:
    """A reply that must be JSON is begun for the model, and ended at its closing brace. The rest is only asked for."""
    if not all(message.only_text for message in request.messages):
        raise ChatFailed("refused", "A local model reads text alone; leave out images, sound and files")
    tools = [function.model_dump(exclude_none=True, exclude={"strict"}) for function in request.callable]
    rules, start = [], ""
    if tools and not takes_tools:
        rules.append(f"You have these tools: {json.dumps(tools)}\nTo call one, reply with only {_CALL_FORMAT}")
    if request.must_call:
        start = "<tool_call>\n" if takes_tools and tags_calls else ""
        start += f'{{"name": {json.dumps(tools[0]["name"])}, "arguments": {{"' if len(tools) == 1 else '{"name": "'
        if len(tools) == 1 and not tools[0].get("parameters", {}).get("required"):
            start = start.removesuffix('"')
    elif request.wants_json:
        schema = f" that fits this schema: {json.dumps(request.reply_schema)}" if request.reply_schema else "."
        rules.append(f"Reply with one JSON object{schema}")
        start = "" if tools else "{"
    messages = [_with_tools(message) if takes_tools else _as_text(message) for message in request.messages]
    if rules:
        system = [messages.pop(0)["content"]] if messages[0]["role"] == "system" else []
        messages.insert(0, {"role": "system", "content": "\n\n".join([*system, *rules])})
    return {
        "messages": messages,
        "tools": [{"type": "function", "function": tool} for tool in tools] if tools and takes_tools else None,
        "start": start,
        "one_object": bool(start),
        "stops": request.stops,
        "max_tokens": request.reply_limit,
    }


def calls_in(text: str, request: ChatRequest) -> list[dict[str, Any]]:
    """Each JSON object that names one of the request's tools, whatever tags stand around it."""
    names, calls = [function.name for function in request.callable], list[dict[str, Any]]()
    place = text.find("{") if names else -1
    while place >= 0:
        end = place + 1
        with suppress(ValueError):
            found, end = json.JSONDecoder().raw_decode(text, place)
            arguments = found.get("arguments", found.get("parameters", {}))
            if found.get("name") in names and isinstance(arguments, dict):
                call_id = f"call_{identity_of(text, len(request.messages), place)[:16]}"
                calls.append(tool_call(call_id, found["name"], arguments))
        place = text.find("{", end)
    return calls


def _with_tools(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role.replace("developer", "system"), "content": message.text}
    if message.tool_calls:
        written["tool_calls"] = [{"type": "function", "function": call} for call in _calls_of(message)]
    return written


def _as_text(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "user", "content": f"The tool's result: {message.text}"}
    lines = filter(None, [message.text, *map(json.dumps, _calls_of(message))])
    return {"role": message.role.replace("developer", "system"), "content": "\n".join(lines)}


def _calls_of(message: Message) -> list[dict[str, Any]]:
    return [{"name": call.function.name, "arguments": call.function.parsed} for call in message.tool_calls or []]

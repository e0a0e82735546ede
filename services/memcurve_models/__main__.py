"""Starts the gateway from its environment. Unless models are on demand, it answers only once its model works."""

import os
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn

import uvicorn
from fastapi import FastAPI
from pydantic import ValidationError

from memcurve_models.gateway import Gateway
from memcurve_models.selection import Folders
from memcurve_models.server import create_app
from memcurve_models.settings import UNAVAILABLE_STATUS, EmbedderSettings, ModelUnavailable

_USAGE_STATUS = 2


def main() -> None:
    # Ctrl-C must not wait for a download or a long batch.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    port, token, folder = map(_required, ("MEMCURVE_PORT", "MEMCURVE_MODELS_TOKEN", "MEMCURVE_MODELS_CACHE"))
    if not port.isdecimal() or int(port) > 65535:
        _stop(_USAGE_STATUS, f"MEMCURVE_PORT is {port!r}; set it to a port number.")
    default_model = os.environ.get("MEMCURVE_MODEL_FOLDER")
    gateway = Gateway(Folders(Path(folder), Path(default_model) if default_model else None))
    if os.environ.get("MEMCURVE_MODELS_ON_DEMAND") != "1":
        _load(gateway, _settings())
    _serve(create_app(gateway, token), int(port))


def _serve(app: FastAPI, port: int) -> None:
    config = uvicorn.Config(
        app,
        host=os.environ.get("MEMCURVE_HOST") or "127.0.0.1",
        port=port,
        access_log=False,
        log_level="warning",
        timeout_keep_alive=3600,
        timeout_graceful_shutdown=1,
    )
    inherited = os.environ.get("MEMCURVE_LISTEN_FD")
    # asyncio sets TCP_NODELAY only on a socket whose protocol is named.
    listeners = [socket.socket(proto=socket.IPPROTO_TCP, fileno=int(inherited))] if inherited else None
    try:
        uvicorn.Server(config).run(listeners)
    except SystemExit:
        # uvicorn has said why it cannot listen, but its own status, 3, would read as a missing model.
        sys.exit(1)


def _required(variable: str) -> str:
    return os.environ.get(variable) or _stop(_USAGE_STATUS, f"{variable} is not set; the model gateway needs it.")


def _settings() -> EmbedderSettings:
    try:
        return EmbedderSettings.model_validate_json(os.environ.get("MEMCURVE_EMBEDDER") or "{}")
    except ValidationError as error:
        fault = error.errors()[0]
        _stop(_USAGE_STATUS, f"{'.'.join(['MEMCURVE_EMBEDDER', *map(str, fault['loc'])])}: {fault['msg']}.")


def _load(gateway: Gateway, settings: EmbedderSettings) -> None:
    gateway.select(settings, os.environ.get(settings.key_env) if settings.key_env else None)
    if os.environ.get("MEMCURVE_EMBEDDER_LAZY") == "1":
        return
    try:
        gateway.describe()
    except ModelUnavailable as error:
        _stop(UNAVAILABLE_STATUS, str(error))


def _stop(status: int, sentence: str) -> NoReturn:
    print(" ".join(sentence.split()), file=sys.stderr)
    sys.exit(status)


if __name__ == "__main__":
    main()

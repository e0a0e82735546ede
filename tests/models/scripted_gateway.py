"""The real gateway on a thread of the test's process, with the scripted model and stand-ins for the other two."""

import json
import re
import socket
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import uvicorn

from memcurve.models.chats import GatewayChat
from memcurve_models.chat.settings import Cap
from memcurve_models.chat.wire import ChatSelection, Choice
from memcurve_models.control import Description, GatewayControl
from memcurve_models.embedder import Embedding
from memcurve_models.gateway import Gateway
from memcurve_models.selection import Folders, Model, open_cache
from memcurve_models.server import create_app
from memcurve_models.settings import EmbedderSettings, RerankerSettings
from tests.adapters.stand_in_embeddings import StandInEmbeddings

RUN, CELL = "test", "test-1"


class _StandInEmbedder:
    def __init__(self, dimensions):
        self._vectors = StandInEmbeddings(dimensions)
        self.description = Description(
            name="stand-in", identity="stand-in", dimensions=dimensions, token_limit=None, device="cpu"
        )

    def embed(self, texts):
        vectors = [self._vectors.vector(text.lower().strip() or "empty") for text in texts]
        return [
            Embedding(vector / (vector @ vector) ** 0.5, len(text.split()), False, 0.0)
            for text, vector in zip(texts, vectors, strict=True)
        ]


class _StandInReranker:
    """Scores a pair by the words that its two texts share."""

    description = Description(name="stand-in", identity="words", dimensions=1, token_limit=None, device="cpu")

    def embed(self, texts):
        pairs = [[set(re.findall(r"\w+", text.lower())) for text in json.loads(pair)] for pair in texts]
        return [Embedding(np.float32([len(a & b) - 3]), len(a) + len(b), False, 0.0) for a, b in pairs]


@dataclass
class ThreadGateway:
    """Stands where a `memcurve.models.gateway.Gateway` is wanted."""

    control: GatewayControl
    models_url: str
    """For a system."""
    folder: Path

    def select(self, settings, *, key=None, cap=None, run=RUN):
        """The same model in all roles."""
        models = dict.fromkeys(("reader", "judge", "chat"), Choice(settings=settings, key=key))
        self.control.chat.select(ChatSelection(run=run, models=models, cap=Cap(**cap or {})))

    def usage(self):
        """The system's chat since this was last called: `.paid.calls`, `.paid.prompt_tokens`, `.refused` and so on."""
        return self.control.chat.take_account(CELL).usage

    def chat(self, role="reader", phase="read", run=RUN):
        """For a suite."""
        return GatewayChat(self, role, run, phase)

    def serve(self):
        pass

    def metering(self):
        return True


@contextmanager
def scripted_gateway(dimensions=384):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        gateway, embedder = Gateway(Folders(folder)), _StandInEmbedder(dimensions)
        gateway.select(EmbedderSettings(name="stand-in"), None)
        gateway._selection.model = Model(embedder, stack.enter_context(closing(open_cache(folder, embedder))))
        gateway.select_reranker(RerankerSettings(name="stand-in"))
        gateway._reranker.model = Model(_StandInReranker(), gateway._selection.model.cache)
        url = stack.enter_context(serving(create_app(gateway, "token")))
        control = stack.enter_context(closing(GatewayControl(url, "token")))
        stack.callback(control.chat.select, ChatSelection())
        running = ThreadGateway(control, control.cell_url(CELL), folder)
        running.select("scripted")
        control.begin_phase(CELL, "test", cached=False)
        yield running


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1, ws="none"))
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive()
            time.sleep(0.02)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

"""How many tokens a reply may take: more for a model that thinks, and no more than the model has."""

import re

from memcurve_models.chat.backend import ChatBackend, ChatFailed, Sending
from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.settings import ANSWER_TOKENS
from memcurve_models.chat.wire import Reply

_BYTES_A_TOKEN = 4
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens")
_THINKING_TAG = re.compile(r"[<\[]/?think(ing)?[>\]]|<\|channel\|>", re.IGNORECASE)


class ReplyRoom:
    """What one model has shown of its needs and its limits."""

    def __init__(self) -> None:
        self.thinks = False
        self._most: int | None = None

    def complete(self, model: ChatBackend, request: ChatRequest, sending: Sending) -> Reply:
        """A large limit is a ceiling, and is lowered until the model takes it. A refusal costs nothing."""
        asked = request.reply_limit or 0
        least, room = min(asked, ANSWER_TOKENS), min(asked, self._most or asked)
        if window := model.description.window:
            prompt = sum(len(message.text.encode()) for message in request.messages) // _BYTES_A_TOKEN
            room = max(least, min(room, window - prompt))
        above_its_most = False
        while True:
            try:
                reply = model.complete(request if room == asked else request.with_limit(room), sending)
                break
            except ChatFailed as failure:
                above_its_most = failure.kind == "refused" and bool(_ABOUT_THE_LIMIT.search(str(failure)))
                if failure.billed or room <= least or not (above_its_most or failure.kind == "too_long"):
                    raise
                room = max(least, room // 2)
        if above_its_most:
            self._most = room
        unseen = reply.cut_short and not (reply.tool_calls or (reply.text or "").strip())
        if reply.thought or unseen or _THINKING_TAG.search(reply.text or ""):
            self.thinks = True
        return reply.model_copy(update={"thought": self.thinks})

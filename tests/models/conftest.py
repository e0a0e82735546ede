from tests.models.chatting import caller, upstream
from tests.models.real_model import cross_encoder, minilm

__all__ = ["caller", "cross_encoder", "minilm", "upstream"]

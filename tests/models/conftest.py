from tests.models.chatting import caller, upstream
from tests.models.real_model import minilm

__all__ = ["caller", "minilm", "upstream"]

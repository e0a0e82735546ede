"""A run's chat models, as its manifest names them."""

from pydantic import BaseModel

SCRIPTED_MARK = "scripted model"
"""In the note of a row that rests on it."""
SCRIPTED_NOTE = "The scripted model, a fixed program that stands in for a language model, was the"
SCRIPTED_CAVEAT = "Measured with the scripted model, a stand-in: its quality and tokens say nothing of a real model's."


class ChatRecord(BaseModel):
    """The model in one role."""

    name: str
    identity: str
    """Changes whenever the replies would, as far as the lab can know."""
    backend: str
    """`scripted`, `local`, `openai` or `anthropic`."""
    device: str
    window: int | None
    """In tokens; None where neither the plan nor a server says."""
    tokenizer: str
    parameters: int | None = None
    """A local model's size."""
    scripted: bool
    called_by_systems: bool = False
    """If so, it bears on retrieval's figures too, and only runs that share it can be compared."""

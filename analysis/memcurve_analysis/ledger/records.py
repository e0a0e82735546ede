"""A run's chat models, as its manifest names them."""

from pydantic import BaseModel, Field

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
    served_as: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """What its server called it."""
    adapted: list[str] = Field(default=[], exclude_if=lambda changes: not changes)
    """What the gateway sent it otherwise than asked, such as `no temperature`, since it refused or needed that."""
    scripted: bool
    called_by_systems: bool = False
    """If so, it bears on retrieval's figures too, and only runs that share it can be compared."""

    def served_otherwise(self, now: "ChatRecord") -> bool:
        """Whether its server says that another model stands behind the name."""
        return bool(self.served_as and now.served_as and self.served_as != now.served_as)

"""What the rules for extracting libraries share."""

_LONGEST = 500


def facts_in(message: str) -> list[str]:
    """The message itself as its one fact, on one line and cut short. A blank message has none."""
    fact = " ".join(message.replace("\0", " ").split())[:_LONGEST]
    return [fact] if fact else []


def between(text: str, start: str, end: str) -> str:
    """From the first `start` to the last `end` after it."""
    return text.partition(start)[2].rpartition(end)[0]

"""Events as an extracting product takes them: several at a time, and each with its speaker."""

import re
from collections.abc import Sequence
from typing import Literal

from memcurve_contract.wire import Event

Unit = Literal["event", "exchange", "session"]
# One to three words, of which none starts with a digit, as in "Ann: hello" and not in "At 10: lunch".
_SPEAKER = re.compile(r"([^\W\d][\w.'-]*(?: [^\W\d][\w.'-]*){0,2}): ")
_OPENS_AN_EXCHANGE = ("user", "system")


def grouped(events: Sequence[Event], unit: Unit) -> list[list[Event]]:
    """Runs of one session. An exchange is what a user says, and the replies up to the next thing that a user says.

    A group ends with its store, since what is held back for the next would not be kept when this one is answered.
    """
    groups: list[list[Event]] = []
    for event in events:
        continues = unit == "session" or (unit == "exchange" and event.source not in _OPENS_AN_EXCHANGE)
        if continues and groups and groups[-1][-1].session == event.session:
            groups[-1].append(event)
        else:
            groups.append([event])
    return groups


def role(event: Event) -> Literal["user", "assistant"]:
    """For a product that knows two."""
    return "assistant" if event.source == "assistant" else "user"


def message(event: Event) -> dict[str, str]:
    return {"role": role(event), "content": event.text}


def is_said(event: Event) -> bool:
    """Whether it has a speaker, as a tool's output and a web page have not."""
    return event.source not in ("tool", "web")


def with_speaker(event: Event) -> str:
    """As `speaker: text`. The source stands for the speaker, unless a user's text begins with a name."""
    named = event.source == "user" and _SPEAKER.match(event.text)
    return event.text if named else f"{event.source}: {event.text}"

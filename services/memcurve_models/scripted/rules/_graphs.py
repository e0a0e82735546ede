"""What the rules for knowledge graphs share."""

import re

_LONGEST_FACT = 300


def fact_in(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_FACT]


def ends_of(fact: str) -> list[str]:
    """Two things for a fact to join: its first and last distinct words of three letters or more. Or none."""
    words = list(dict.fromkeys(re.findall(r"[^\W\d_]{3,}", fact.lower())))
    return [words[0], words[-1]] if len(words) > 1 else []

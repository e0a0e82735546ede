"""The manual's pages, and the blocks and commands in them."""

import re
from dataclasses import dataclass

from tests.lab import ROOT

PAGES = [page for folder in (".", "docs", "methodology", "study") for page in sorted((ROOT / folder).glob("*.md"))]
_FENCE = re.compile(r"^(?:<!-- (run|save \S+) -->\n)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    mark: str
    """`run` or `save FILE`, from a comment on the line above it. Empty outside a walk-through."""
    language: str
    text: str

    @property
    def lines(self):
        return [line for line in self.text.replace("\\\n", " ").splitlines() if line.strip()]


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    return [Block(*found) for found in _FENCE.findall(page.read_text())]


def prose(page):
    return _FENCE.sub("", page.read_text())

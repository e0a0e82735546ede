"""The study's Markdown as one HTML file that needs no other."""

import re
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from markdown_it import MarkdownIt

_FINDING = re.compile(r"(<p>.*</p>\n<p>.*</p>)\n<p>((?:<img .*? />\n?)+)</p>")
"""An answer's sentences, their basis and its charts, which are set side by side."""
_UNIT = re.compile(r"(?<=\d) (?=(?:[kMGT]?B|ms|s)\b)")
_INTERVAL = re.compile(r" (\([-\d][^()<]* to [^()<]*\))(?=</td>)")
"""One that ends a table's cell, where it gets a line of its own."""
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def printable(markdown: str, charts: Mapping[str, bytes]) -> str:
    """`charts` are by the paths that the Markdown gives them."""
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    body = _INTERVAL.sub(r" <small>\1</small>", _UNIT.sub("\N{NO-BREAK SPACE}", body))
    body = _FINDING.sub(r'<div class="finding"><div>\1</div>\2</div>', body)
    body = re.sub(r'<img src="([^"]+)"', lambda image: f'<img src="{_inline(charts[image[1]])}"', body)
    body = re.sub(
        r"<(h[23])>(.+?)</\1>", lambda head: f'<{head[1]} id="{_anchor(head[2])}">{head[2]}</{head[1]}>', body
    )
    title = markdown.partition("\n")[0].removeprefix("# ")
    style = Path(__file__).with_name("study.css").read_text(encoding="utf-8")
    return f"{_HEAD}<title>{title}</title>\n<style>\n{style}</style>\n{body}</html>\n"


def _inline(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _anchor(heading: str) -> str:
    """As GitHub makes it, so that the same links work in both."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")

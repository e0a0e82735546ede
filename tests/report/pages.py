"""Reading a rendered page in tests."""

import gzip
import json
import re
from base64 import b64decode
from collections import defaultdict
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import vl_convert

from memcurve_report.html import render_report

_VOID = ("meta", "link", "wbr", "input")


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, {name: value or "" for name, value in attrs})
        if tag in _VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.tree.data(data)


def render(*runs):
    parser = _Parser()
    parser.feed((html := render_report(runs)).strip())
    page = parser.tree.close()
    charts = packed(html, "charts")["charts"]
    for one in page.iterfind(".//mc-chart[@number]"):
        one.set("spec", charts[int(one.get("number"))]["spec"])
    return page


def text(element):
    return " ".join("".join(element.itertext()).split())


def rows(element):
    return [[text(cell) for cell in row] for row in element.iter("tr")]


def chart(page, metric):
    return page.find(f".//*[@data-view='figures']//figure[@data-metric='{metric}']")


def drawn(spec):
    """What Vega draws of a description: by the kind of mark, or by the role of a guide's part, the items."""
    found = defaultdict(list)

    def visit(mark):
        found[mark["marktype"] if mark["role"] == "mark" else mark["role"]].append(mark["items"])
        for inner in (inner for item in mark["items"] for inner in item.get("items", [])):
            visit(inner)

    visit(vl_convert.vegalite_to_scenegraph(spec)["scenegraph"])
    return found


def labels(figure):
    """The texts that a browser draws in a figure of a page."""
    items = (item for marks in drawn(figure.find("mc-chart").get("spec")).values() for mark in marks for item in mark)
    return [item["text"] for item in items if "text" in item]


def packed(html, name):
    """The data that a page holds for its scripts."""
    return json.loads(gzip.decompress(b64decode(re.search(f'id="data-{name}">([^<]*)', html)[1])))


def section(page, name):
    return page.find(f".//section[@id='run1-{name}']")


def summary(page):
    """For each system, its figures by column."""
    head, *body = rows(next(one for one in page.iter("table") if one.get("data-table", "").startswith("summary")))
    return {row[0]: dict(zip(head, row, strict=True)) for row in body}


def table(page, name, *, details=True):
    """Each row's cells by column, with or without their small type."""
    found = page.find(f".//table[@data-table='{name}']")
    head, *body = ([text(cell if details else _main(cell)) for cell in row] for row in found.iter("tr"))
    return [dict(zip(head, row, strict=True)) for row in body]


def _main(cell):
    return next(cell.iter("bdi"), cell)

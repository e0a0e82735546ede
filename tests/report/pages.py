"""Reading a rendered page in tests."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from memcurve_report.html import render_report

_VOID = ("meta", "link", "wbr")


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
        self.tree.data(data)


def render(*runs):
    parser = _Parser()
    parser.feed(render_report(runs).strip())
    return parser.tree.close()


def text(element):
    return " ".join("".join(element.itertext()).split())


def rows(element):
    return [[text(cell) for cell in row] for row in element.iter("tr")]


def chart(page, metric):
    return page.find(f".//figure[@data-metric='{metric}']")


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

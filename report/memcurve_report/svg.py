"""A matplotlib figure as SVG that can stand inside a page."""

import warnings
from collections.abc import Callable
from io import StringIO
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure


def inline_svg(draw: Callable[[], Figure], name: str, description: str) -> Markup:
    """Draws untouched by the user's matplotlibrc. `name` keeps the ids apart from those of other charts."""
    text = StringIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": name, "font.size": 12}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # Text stays text, so the browser's fonts draw it, and they know more scripts than matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(text, format="svg")
    root = ElementTree.fromstring(text.getvalue())
    for element in root.iter():
        _adapt(element)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("style", "metadata")]
    root.attrib = {"viewBox": root.attrib["viewBox"], "class": "plot", "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _adapt(element: ElementTree.Element) -> None:
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {name.rpartition("}")[2]: " ".join(value.split()) for name, value in element.attrib.items()}
    element.tail = None
    if element.tag == "g" and (name := element.attrib.pop("id", "")).startswith("series"):
        element.set("data-series", name.partition("-")[0])
    # The page's security policy forbids style attributes, and its own stylesheet sets the font.
    for declaration in element.attrib.pop("style", "").split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name and not name.startswith("font"):
            element.set(name, value)

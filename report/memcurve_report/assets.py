"""The stylesheet and the scripts that all pages share, and how a page holds data for them."""

import gzip
import json
import zlib
from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile

from markupsafe import Markup
from platformdirs import user_cache_path

from memcurve_report.converter import begin

SHARED = ("core", "tables", "charts")
"""The scripts that any page can use, in the order in which they need each other."""
_DEFERRED_FROM = 1_000_000


def stylesheet() -> Markup:
    return Markup(_text("templates", "report.css") + _text("templates", "evidence.css"))


def script(*own: str) -> Markup:
    """The shared scripts and then a page's own, by their names in scripts/. Each has a scope to itself."""
    return Markup("".join(f"{{\n{_text('scripts', f'{name}.js')}}}\n" for name in (*SHARED, *own)))


@cache
def vega_script() -> Markup:
    """Vega, Vega-Lite and Vega-Embed in one. Bundling takes longer than a report, so the user's cache keeps it."""
    path = user_cache_path("memcurve") / f"vega-{version('vl-convert-python')}.js.gz"
    with suppress(OSError, EOFError, zlib.error):
        if kept := gzip.decompress(path.read_bytes()):
            return Markup(kept.decode())
    source = begin("javascript_bundle")()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(gzip.compress(source.encode(), 1))
        Path(draft.name).replace(path)
    return Markup(source)


def policy(css: str, *scripts: str) -> str:
    """Allows these and nothing else: no request, no `eval` and no style attribute."""
    return (
        f"default-src 'none'; style-src {_digest(css)}; script-src {' '.join(map(_digest, scripts))}; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def packed(name: str, data: object) -> Markup:
    """The element from which `memcurve.data(name)` reads. It holds gzipped JSON in base 64, which can end no tag."""
    text = b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)).decode()
    return Markup('<script type="application/gzip" id="data-{}">{}</script>').format(name, text)


def deferred(markup: Markup, name: str) -> Markup:
    """A view as it is, or packed until it is opened, if parsing it would hold up the first screen."""
    return markup if len(markup) < _DEFERRED_FROM else packed(f"view-{name}", markup)


def _text(folder: str, name: str) -> str:
    return (files("memcurve_report") / folder / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

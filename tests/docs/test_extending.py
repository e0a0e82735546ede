from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.adapters.serving import served
from tests.docs.pages import blocks
from tests.lab import ROOT


def test_the_example_probe_reads_a_server():
    (source,) = [block.text for block in blocks(ROOT / "docs/extending.md") if block.language == "python"]
    exec(source, probe := {})
    with served(lambda *request: (200, {}, [{"name": "notes", "bytes": 8192, "rows": 3}])) as url:
        size = probe["read"]("db", SimpleNamespace(host="127.0.0.1", ports={"http": urlsplit(url).port}))
    assert (size.service, size.bytes, size.records) == ("db", {"notes": 8192}, {"notes": 3})

"""`memcurve data`, against a local stand-in for the publishers."""

from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.errors import InputError
from memcurve.plans.source import PlanSource
from memcurve.plans.suites import DATA_SETS, ensure_downloaded
from memcurve.server.admission import admit
from memcurve.server.problems import RefusedError
from memcurve.upkeep import downloading

CONTENT = bytes(range(256)) * 40


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.ranges.append(asked)
        start = int(asked[6:-1]) if asked and server.serves_ranges else 0
        self.send_response(server.status or (206 if start else 200))
        self.send_header("Content-Length", str(len(server.content) - start))
        self.end_headers()
        self.wfile.write(server.content[start : server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.content, server.ranges, server.serves_ranges, server.breaks_at, server.status = (
            CONTENT,
            [],
            True,
            None,
            0,
        )
        server.url, server.official = f"http://127.0.0.1:{server.server_port}", DATA_SETS["locomo"]
        small = replace(server.official, size=len(CONTENT), sha256=sha256(CONTENT).hexdigest(), folder=server.url)
        monkeypatch.setitem(DATA_SETS, "locomo", small)
        monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
        monkeypatch.setattr(downloading, "_PAUSE_S", 0)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def data(*arguments):
    return CliRunner().invoke(app, ["data", *arguments])


def workload():
    return Path(PlanSource(None, {"systems": ["null"], "workload": "locomo"}).plan().workload)


def test_a_download_shows_the_licence_is_made_once_and_then_serves_as_a_workload(publisher):
    assert "not downloaded" in data().output.splitlines()[0]
    with pytest.raises(InputError, match="memcurve data locomo"):
        ensure_downloaded(workload())
    for _ in range(2):
        result = data("locomo")
        assert result.exit_code == 0 and "CC BY-NC 4.0" in result.output
    assert workload().read_bytes() == CONTENT and publisher.ranges == [None]


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_broken_download_goes_on_from_where_it_stopped(publisher, serves_ranges):
    publisher.breaks_at, publisher.serves_ranges = 3000, serves_ranges
    result = data("locomo")
    assert result.exit_code == 1 and "from byte 3,000" in result.output and not workload().exists()
    publisher.breaks_at = None
    assert data("locomo").exit_code == 0
    assert workload().read_bytes() == CONTENT and publisher.ranges[-1] == "bytes=3000-"


@pytest.mark.parametrize("content", [CONTENT[::-1], CONTENT[:-1], CONTENT * 2], ids=["edited", "short", "long"])
def test_another_file_is_refused_and_removed(publisher, content):
    publisher.content = content
    result = data("locomo")
    assert result.exit_code == 1 and "not the published file" in result.output
    assert not list(workload().parent.iterdir())


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (503, 3)])
def test_only_a_passing_failure_is_tried_again(publisher, status, tries):
    publisher.status = status
    assert f"answered {status}" in data("locomo").output and len(publisher.ranges) == tries


def test_bad_usage_sends_no_request(publisher):
    assert "Did you mean locomo?" in data("locomo", "lokomo").output
    assert data("locomo", "--from", "somewhere").exit_code == 2 and not publisher.ranges


def test_a_file_of_the_same_name_is_still_read_as_a_file(publisher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "locomo").write_text("text\nhello\n")
    assert workload() == tmp_path / "locomo"


def test_the_official_locomo_has_the_pinned_size_and_hash(publisher, locomo_file, monkeypatch):
    publisher.content = locomo_file.read_bytes()
    monkeypatch.setitem(DATA_SETS, "locomo", replace(publisher.official, folder=f"{publisher.url}/unused"))
    assert data("locomo", "--from", publisher.url).exit_code == 0
    assert workload().read_bytes() == publisher.content


def test_over_rest_a_name_means_the_servers_download_and_never_a_file_in_its_folder(publisher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "locomo").write_text("text\nprivate\n")
    posted = b'{"systems": ["null"], "workload": "locomo"}', SimpleNamespace(allowed=(), default_launcher="local"), None
    with pytest.raises(RefusedError):
        admit(*posted)
    data("locomo")
    assert Path(admit(*posted)[0].workload).read_bytes() == CONTENT


def test_a_data_set_of_several_files_is_a_workload_only_once_all_have_come(publisher, monkeypatch):
    whole = DATA_SETS["beam-10m"]
    parts = [replace(part, size=len(CONTENT), sha256=sha256(CONTENT).hexdigest()) for part in whole.parts]
    monkeypatch.setitem(DATA_SETS, "beam-10m", replace(whole, parts=parts))
    assert "CC BY-SA 4.0" in data("beam-10m", "--from", publisher.url).output and len(publisher.ranges) == 2
    parts[1].path.unlink()
    with pytest.raises(InputError, match="memcurve data beam-10m"):
        ensure_downloaded(whole.path)
    parts[0].path.write_text("edited")
    assert data("beam-10m", "--from", publisher.url).exit_code == 0
    assert [path.read_bytes() for path in whole.path.iterdir()] == [CONTENT, CONTENT]
    assert parts[1].url.endswith("/9b2096193fe74e2837e4713e483351e19817773c/data/10M-00001-of-00002.parquet")


def test_a_local_folder_stands_in_for_the_publisher_if_it_holds_the_published_file(publisher, tmp_path):
    assert "is missing" in data("locomo", "--from", str(tmp_path)).output
    (file := tmp_path / publisher.official.file).write_bytes(b"other")
    assert data("locomo", "--from", str(tmp_path)).exit_code == 2 and not workload().exists()
    file.write_bytes(CONTENT)
    assert data("locomo", "--from", str(tmp_path)).exit_code == 0
    assert workload().read_bytes() == file.read_bytes() and not publisher.ranges

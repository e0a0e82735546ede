import os
import subprocess
import sys

import pytest

from memcurve.child import free_port
from memcurve_collector.__main__ import main
from memcurve_collector.client import RemoteCollector
from memcurve_collector.watch import CollectorError
from tests.collector.test_processes import PLANTED, obedient, on_linux
from tests.collector.watching import MIB, eventually, scrape, spec


@pytest.fixture
def remote(service):
    return RemoteCollector(service.url, service.token)


@on_linux
def test_a_remote_watch_gives_peaks_work_and_disk_and_its_series_end_with_it(service, remote, tmp_path):
    (tmp_path / "file").write_bytes(os.urandom(MIB))
    cell = {"run": "whole", "system": 'a "b"\n'}
    with obedient() as (pid, tell), remote.watch(spec(pid=pid, paths=[tmp_path], **cell)) as watcher:
        watcher.begin_phase(1000, "write")
        tell("heap = b'x' * N; time.sleep(0.5); del heap")
        tell("while time.process_time() < 0.5: pass")
        assert scrape(service, "memcurve_phase_info", stage="1000", phase="write", **cell)
        peak = watcher.end_phase(1000, "ingest")
        assert peak.ram_bytes - watcher.read_memory(1000, "idle").ram_bytes == pytest.approx(PLANTED, rel=0.05)
        assert peak.phase == "write" and 0.3 < peak.activity.cpu_s < 0.6
        assert watcher.read_disk().bytes == MIB
        assert [one.value for one in scrape(service, "memcurve_disk_bytes", part="all", **cell)] == [MIB]
        assert eventually(lambda: scrape(service, "memcurve_ram_bytes", part="all", **cell))[0].value > MIB
        assert not scrape(service, "memcurve_working_set_bytes", **cell)
    eventually(lambda: not scrape(service, "memcurve_ram_bytes", **cell))


def test_the_watch_of_a_killed_controller_ends(service):
    code = f"""
from memcurve_collector.client import RemoteCollector, WatchSpec
with RemoteCollector({service.url!r}, {service.token!r}).watch(
    WatchSpec(run="killed", system="s", params="", repeat=1)
) as watcher:
    watcher.begin_phase(1, "ingest")
    input()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as controller:
        eventually(lambda: scrape(service, "memcurve_phase_info", run="killed"))
        controller.kill()
    eventually(lambda: not scrape(service, "memcurve_phase_info", run="killed"))


def test_a_cell_that_starts_over_replaces_its_former_watch(remote):
    with remote.watch(spec(run="twice")) as former, remote.watch(spec(run="twice")) as latter:
        assert not latter.read_disk().watched
        with pytest.raises(CollectorError, match="has ended"):
            former.read_disk()
        with pytest.raises(CollectorError, match="no phase"):
            latter.end_phase(1, "query")


@pytest.mark.parametrize("token", ["wrong", "secret\nline"])
def test_a_watch_needs_the_token(service, token):
    with pytest.raises(CollectorError, match="token") as refusal, RemoteCollector(service.url, token).watch(spec()):
        pass
    assert token not in str(refusal.value)
    assert service.http.post("/watches/any/read-disk").status_code == 401


def test_a_malformed_watch_is_refused_without_repeating_its_password(service):
    headers = {"authorization": f"Bearer {service.token}"}
    reply = service.http.post("/watches", json={"database_password": "hunter2"}, headers=headers)
    assert reply.status_code == 422 and "run" in reply.text and "hunter2" not in reply.text


def test_a_lost_collector_is_an_error_that_names_it():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(CollectorError, match=url), RemoteCollector(url, "token").watch(spec()):
        pass


def test_the_gpu_is_described_alike_in_both_places_and_no_proxy_is_used(service, remote, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "")
    gpu = remote.gpu()
    assert gpu.device != "none" or gpu.reason
    assert scrape(service, "memcurve_gpu_info", **gpu.model_dump())


def test_the_service_does_not_start_without_a_token(monkeypatch, capsys):
    monkeypatch.setenv("MEMCURVE_PORT", "1")
    monkeypatch.delenv("MEMCURVE_COLLECTOR_TOKEN", raising=False)
    with pytest.raises(SystemExit, match="2"):
        main()
    assert "MEMCURVE_COLLECTOR_TOKEN" in capsys.readouterr().err

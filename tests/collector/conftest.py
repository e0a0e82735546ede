import os
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pynvml
import pytest

from memcurve.child import LOOPBACK, free_port, run_child
from memcurve_collector import gpu
from tests.collector.stand_in_nvml import StandInNvml


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    folder, port, token = tmp_path_factory.mktemp("collector"), free_port(), "the-right-token"
    env = {**os.environ, "MEMCURVE_PORT": str(port), "MEMCURVE_COLLECTOR_TOKEN": token}
    url = f"http://{LOOPBACK}:{port}"
    with (
        run_child([sys.executable, "-m", "memcurve_collector"], env=env, cwd=folder, log=folder / "log") as child,
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        while True:
            assert not child.ending(0.1), child.log_tail()
            try:
                http.get("/health").raise_for_status()
                break
            except httpx.ConnectError:
                continue
        yield SimpleNamespace(url=url, token=token, http=http, child=child)


@pytest.fixture
def nvml(monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlLib", stand_in := StandInNvml())
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    monkeypatch.setattr(gpu, "_HOST_PID_NAMESPACE", str(Path("/proc/self/ns/pid").readlink()))
    monkeypatch.setattr(gpu.platform, "release", lambda: "6.8.0")
    return stand_in

import pytest

from memcurve.calibration.cases import CHECKS
from memcurve.calibration.measuring import calibrate


@pytest.mark.slow
def test_the_planted_stall_is_in_the_latency_and_not_in_the_service_time(monkeypatch, tmp_path):
    """The checks' own tolerances need a quiet machine. These bounds do not."""
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    latency, service = calibrate([check for check in CHECKS if check.system == "stalling"], "local", None)
    assert latency.measured > 850 and service.measured < 500, (latency, service)

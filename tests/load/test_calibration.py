import pytest

from memcurve.calibration.load import LOAD_CHECKS
from memcurve.calibration.measuring import calibrate


@pytest.mark.slow
def test_the_planted_stall_is_in_the_latency_and_not_in_the_service_time(monkeypatch, tmp_path):
    """The checks' own tolerances need a quiet machine. These bounds do not."""
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    latency, service = calibrate(LOAD_CHECKS, "local", None)
    assert latency.measured > 850 and service.measured < 500, (latency, service)

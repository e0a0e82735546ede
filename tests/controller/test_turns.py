import queue
import threading

from memcurve.home import Home


def test_a_second_run_waits_for_the_shared_gateway_and_says_so(tmp_path):
    home, happened = Home(tmp_path), queue.Queue()

    def second():
        with home.turn(happened.put):
            happened.put("second began")

    with home.turn(happened.put):
        threading.Thread(target=second).start()
        assert "Waiting" in happened.get(timeout=60)
        happened.put("first ended")
    assert [happened.get(timeout=60) for _ in range(2)] == ["first ended", "second began"]

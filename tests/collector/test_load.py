import subprocess
import sys

import pytest

from memcurve_collector.processes import Clocks, load_between, read_clocks

_WORKER = "import time\ninput()\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\ninput()"
BEFORE, AFTER = Clocks(wall=10, busy=100, stolen=5, lab=7), Clocks(wall=12, busy=103.5, stolen=5.4, lab=8)


def test_other_work_is_what_neither_the_lab_nor_the_system_did():
    load = load_between(BEFORE, AFTER, 1, "query", system_cpu_s=1.5)
    assert (load.seconds, load.others_cores) == (2, 0.5)
    assert load.steal_share == pytest.approx(0.2 / load.cores)


def test_a_system_whose_work_is_unknown_is_not_taken_for_other_work():
    load = load_between(BEFORE, AFTER, 1, "query", system_cpu_s=None)
    assert load.others_cores is None and load.steal_share > 0


def test_a_child_counts_as_the_lab_unless_it_is_the_system():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", _WORKER], **pipes) as child:
        before = read_clocks(None)
        child.stdin.write(b"\n")
        child.stdout.readline()
        as_system, as_gateway = read_clocks(child.pid), read_clocks(None)
        child.stdin.write(b"\n")
    assert as_gateway.lab - as_system.lab >= 0.25
    assert as_gateway.busy > before.busy

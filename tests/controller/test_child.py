import os
import signal
import subprocess
import sys

import psutil
import pytest

from memcurve.child import run_child
from memcurve_collector.processes import is_alive
from tests.collector.watching import eventually

DIES_AS_THE_CHILD_STARTS = """
import os, pathlib, signal, subprocess
from memcurve.child import run_child

class Fatal(subprocess.Popen):
    def __init__(self, command, **options):
        super().__init__(command, **options)
        if command[0] == "sleep":
            print(self.pid, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

subprocess.Popen = Fatal
with run_child(["sleep", "30"], env=os.environ, cwd=pathlib.Path(), log=pathlib.Path("log")):
    pass
"""


def test_a_lab_that_is_killed_the_moment_that_a_child_has_started_leaves_no_orphan(tmp_path):
    lab = subprocess.run([sys.executable, "-c", DIES_AS_THE_CHILD_STARTS], cwd=tmp_path, stdout=subprocess.PIPE)
    assert lab.returncode == -signal.SIGKILL
    orphans = [process for process in psutil.process_iter() if process.pid == int(lab.stdout)]
    eventually(lambda: not any(map(is_alive, orphans)))


def test_a_child_is_the_command_alone_and_one_that_cannot_start_leaves_no_guardian(tmp_path):
    before, where = set(psutil.Process().children()), {"env": os.environ, "cwd": tmp_path, "log": tmp_path / "log"}
    with run_child(["sleep", "30"], **where) as child:
        assert [process.name() for process in child.family()] == ["sleep"]
    with pytest.raises(FileNotFoundError), run_child([str(tmp_path / "absent")], **where):
        pass
    assert set(psutil.Process().children()) <= before

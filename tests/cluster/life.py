"""One life of a real cluster, inside the namespace. It leaves what it saw in seen.json, for the tests to judge."""

import json
import os
import shutil
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from memcurve.child import free_port
from memcurve_collector.processes import is_alive
from memcurve_results.database import Database
from tests.cluster.isolation import ensure_apart
from tests.cluster.postgres import results_server
from tests.lab import ROOT, Lab, planted, wait_until

PATIENCE_S = 600


@contextmanager
def three_nodes(folder):
    """A head that measures nothing, and nodes with a home each. Gives the address, and the nodes by their homes."""
    ensure_apart()
    from ray.cluster_utils import Cluster

    cluster, nodes = Cluster(), {}
    try:
        cluster.add_node(num_cpus=0, include_dashboard=False)
        for home in (folder / f"node-{number}" for number in (1, 2, 3)):
            os.environ["MEMCURVE_HOME"] = str(home)
            # Named apart, they pass for three machines.
            nodes[home] = cluster.add_node(node_name=home.name, num_cpus=1, resources={"memcurve": 1})
        yield cluster.address, nodes
    finally:
        cluster.shutdown()


def kill(node):
    raylet = node.all_processes["raylet"][0].process
    raylet.kill()
    raylet.wait()


class Life:
    def __init__(self, folder, url, password):
        self.folder, self.url, self.password = folder, url, password
        self.gate = folder / "gate"
        self.gated = {"name": "gated", "use": str(ROOT / "tests/cluster/gated"), "env": {"GATE": str(self.gate)}}
        self.study = {"systems": [self.gated, "sqlite-fts"], "models": {"reader": "scripted"}}
        self.seen = {"password": password}
        (folder / "password").write_text(password)

    def lab(self, name):
        (self.folder / name).mkdir()
        lab = Lab(self.folder / name)
        lab.env |= {"MEMCURVE_DATABASE_URL": self.url, "MEMCURVE_DATABASE_PASSWORD_FILE": str(self.folder / "password")}
        return lab

    def note(self, name, finished, **more):
        self.seen[name] = {"status": finished.status, "output": finished.output, "out": str(finished.out), **more}
        (self.folder / "seen.json").write_text(json.dumps(self.seen))

    def on_one_machine(self):
        self.note("alone", self.lab("alone").run(**self.study))

    def be_refused(self, address):
        lab = self.lab("refused")
        self.note("unreachable", lab.memcurve("run", "--system", "null", "--cluster", f"127.0.0.1:{free_port()}"))
        self.note("gpu", lab.run(systems=[{"use": "fast-weights", "params": {"device": "cuda"}}], cluster=address))
        shutil.copytree(self.folder / "code/memcurve", lab.folder / "code/memcurve")
        (lab.folder / "code/memcurve/newer.py").write_text("")
        lab.env["PYTHONPATH"] = f"{lab.folder / 'code'}:{lab.env['PYTHONPATH']}"
        self.note("version", lab.run(systems=["null"], cluster=address))

    def begin_after_a_loss(self, address, node):
        kill(node)
        self.note("just-lost", self.lab("just-lost").run(systems=["null"], cluster=address))

    def lose_a_node(self, address, nodes):
        lab = self.lab("lost")
        process, system, source = self._held(lab, "run", lab.plan(**self.study), "--cluster", address)
        (node,) = (node for home, node in nodes.items() if source.is_relative_to(home))
        kill(node)
        finished = lab.finish(process)
        self.note("lost", finished, system_survived=is_alive(system))

    def interrupt_and_resume(self, address):
        lab = self.lab("interrupted")
        plan = lab.plan(systems=[planted("crash", fault="die-storing", after=150), self.gated], cluster=address)
        process, system, source = self._held(lab, "run", plan)
        with Database(self.url, self.password) as database:
            stored = database.run(json.loads((lab.out / "manifest.json").read_text())["run"])
            before = [cell.state for cell in stored.manifest().cells]
        process.send_signal(signal.SIGINT)
        finished = lab.finish(process)
        finished.out = shutil.copytree(lab.out, lab.folder / "as-interrupted")
        with suppress(AssertionError):
            wait_until(lambda: not is_alive(system), 60)
        self.note(
            "interrupted", finished, system_survived=is_alive(system), states_before=before, files_left=source.exists()
        )
        self.note("resumed", lab.memcurve("resume", lab.out, "--cluster", address))

    def _held(self, lab, *arguments):
        """The command, once the gated system hangs; that system's process; and its code's file."""
        self.gate.touch()
        process, reached = lab.start(*arguments), self.gate.with_suffix(".reached")
        wait_until(lambda: reached.exists() or process.poll() is not None, PATIENCE_S)
        assert reached.exists(), lab.finish(process).output
        pid, source = reached.read_text().split(" ", 1)
        reached.unlink()
        self.gate.unlink()
        return process, psutil.Process(int(pid)), Path(source)


def main(folder):
    ensure_apart()
    with results_server() as (url, password):
        life = Life(folder, url, password)
        life.on_one_machine()
        with three_nodes(folder) as (address, nodes):
            life.be_refused(address)
            life.begin_after_a_loss(address, nodes[folder / "node-3"])
            life.lose_a_node(address, nodes)
            life.interrupt_and_resume(address)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

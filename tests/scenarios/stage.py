"""Playing scenarios on a memory in the test's own process, through the real engine and scoring."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from memcurve.cells.data_files import texts_in_files
from memcurve.plans.suites import SUITES
from memcurve_adapters.host import CALLS, SizeRequest, describe
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Setup
from memcurve_analysis.figures import Subject
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import StageSample
from memcurve_contract.client import CallError, Client, Timed
from memcurve_contract.routes import ROUTES
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.scenarios.engine import Engine
from memcurve_suites.common.scenarios.results import played
from memcurve_suites.common.scenarios.script import prepare_scenarios
from memcurve_workloads.scenarios.loading import load_scenarios


class DirectClient(Client):
    """The contract's bodies, without HTTP."""

    def __init__(self, memory, sent):
        self.memory, self.sent = memory, sent

    def _call(self, route, body, shape):
        self.sent.append((route, body))
        request = ROUTES[route].request.model_validate_json(body) if body else SizeRequest()
        try:
            return Timed(CALLS[route](self.memory, request), 1.0, None)
        except RuntimeError as error:
            raise CallError(f"POST /v1/{route} answered 500: {error}", 1.0, status=500) from error


class System:
    """Both a `Lab` and its `Cell`."""

    agent_salt = ""
    timed = True
    can_be_killed = True

    def __init__(self, kind, setup):
        self.kind, self.setup, self.cell = kind, setup, self
        self.samples, self.sent, self.restarts = [], [], 0
        self.client = DirectClient(kind(setup), self.sent)
        self.info = describe("planted", self.client.memory)

    def kill(self):
        self.client.memory.close()

    def restart(self):
        self.restarts += 1
        self.client.memory = self.kind(self.setup)

    def on_disk(self, texts):
        return texts_in_files([self.setup.data], texts)

    @contextmanager
    def phase(self, name, stage, steps):
        yield lambda steps: None

    def record(self, sample):
        self.samples.append(sample.model_copy(deep=True))

    def finish_stage(self, stage):
        self.record(StageSample(stage=stage, agents=1, events=stage))

    def record_memory(self, *reading):
        """Nothing is watched."""

    record_size = ensure_alive = record_memory


@dataclass
class Outcome:
    system: System
    rows: list

    @property
    def plays(self):
        return {play.transcript.scenario: play for play in played(self.system.samples)}

    def passed(self, category=None):
        plays = (play for play in self.plays.values() if category in (None, play.transcript.category))
        return {play.transcript.scenario for play in plays if play.verdict() == "passed"}

    def row(self, metric, slice="all"):
        (row,) = (row for row in self.rows if (row.metric, row.slice) == (metric, slice))
        return row


def play(
    memory,
    folder,
    *chosen,
    suite="safety",
    seed=0,
    background=0,
    k=10,
    steps=None,
    system=System,
    params=None,
    **engine,
):
    """`memory` is a packaged system's name, or a class that takes the settings of `supersede`."""
    manifest = packaged_systems()[memory if isinstance(memory, str) else "supersede"]
    kind = load_memory_class(manifest.folder) if isinstance(memory, str) else memory
    own = Path(mkdtemp(dir=folder))
    (own / "data").mkdir()
    scenarios = load_scenarios(SUITES[suite].scenarios, list(map(str, chosen)), seed, steps)
    script = prepare_scenarios(scenarios, [background] if background else [], seed, own / "spool", lambda _: None)
    started = system(kind, Setup(own / "data", manifest.settings(params or {})))
    try:
        Engine(script, k, CommonOptions(), **engine).run(started, background)
    finally:
        started.client.memory.close()
    subject = Subject(run="run", suite=suite, workload="built-in", system="planted", params="", repeat=1, k=k)
    return Outcome(started, measure_stage(subject, background, started.samples))

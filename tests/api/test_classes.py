"""A `Memory` class as a system, from a script, a function and a notebook."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from nbclient import NotebookClient

import memcurve
from memcurve.plans.classes import write_class
from tests.lab import QUICK, ROOT, wait_until

SMALL = {"stages": [60], "queries": 20, "options": QUICK}
SCRIPT = """
import os, sys, time
import memcurve
from neighbour import words

STOP = {"the", "of", "is", "what"}
WAIT = os.path.abspath("wait")

class Mine(memcurve.Memory):
    events = {}

    def store(self, agent, events):
        while os.path.exists(WAIT):
            open(WAIT + "ing", "w").close()
            time.sleep(0.1)
        self.events.setdefault(agent, []).extend(events)

    def retrieve(self, agent, query):
        held = self.events.get(agent, [])
        ranked = sorted(held, key=lambda event: -len(words(query.text) & words(event.text) - STOP))
        return [memcurve.Hit(text=event.text, event_ids=[event.id]) for event in ranked[: query.k]]
"""


@pytest.fixture(autouse=True)
def home(lab, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", lab.env["MEMCURVE_HOME"])
    monkeypatch.chdir(lab.folder)
    return lab.folder / "home"


def script(lab, last_lines):
    (lab.folder / "neighbour.py").write_text("def words(text):\n    return set(text.lower().split())\n")
    (lab.folder / "script.py").write_text(SCRIPT + last_lines)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, "script.py"], env=lab.env, text=True, **pipes)


def keeping(extra=None):
    class Keeping(memcurve.Memory):
        def __init__(self, setup):
            super().__init__(setup)
            self.kept, self.extra = {}, extra

        def store(self, agent, events):
            self.kept[agent] = events

        def retrieve(self, agent, query):
            latest = self.kept.get(agent, [])[-3:]
            named = self.setup.settings.get("ids", True)
            return [memcurve.Hit(text=one.text if named else "?", event_ids=[one.id] * named) for one in latest]

    return Keeping


class Half(memcurve.Memory):
    def store(self, agent, events): ...


class Bare(Half):
    def __init__(self): ...

    def retrieve(self, agent, query): ...


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"systems": [dict]}, "Derive it from memcurve.Memory"),
        ({"systems": ["null", Half]}, r"^systems\[1\]: Half must also define retrieve"),
        ({"systems": [Bare]}, r"def __init__\(self, setup\)"),
        ({"systems": [Bare()]}, "an object of Bare"),
        ({"systems": [keeping(threading.Lock())]}, "cannot be sent to its own process.*lock"),
        ({"systems": [{"use": keeping(), "params": {"last": [1, "a"]}}]}, "params.last"),
        ({"systems": [keeping(), keeping()]}, "Keeping is listed twice"),
        ({"systems": keeping(), "launcher": "docker"}, "^launcher: the class Keeping runs only"),
        ({"systems": keeping(), "server": "http://lab.invalid"}, "^server: the class Keeping runs only"),
        ({"systems": keeping(), "cluster": "lab.invalid:6379"}, "^cluster: the class Keeping runs only"),
    ],
)
def test_a_class_that_cannot_run_is_refused_and_leaves_nothing(keys, message, home):
    with pytest.raises(memcurve.InputError, match=message):
        memcurve.run(**keys)
    assert not list(home.rglob("*.pickle"))


def test_a_class_is_known_by_its_code_and_data(tmp_path):
    def adapter(memory, place):
        return (write_class(memory, {}, tmp_path / place)[0] / "adapter.py").read_text()

    assert adapter(keeping({"a", "b"}), "1") == adapter(keeping({"b", "a"}), "2") != adapter(keeping({"a"}), "3")


@pytest.mark.slow
def test_a_script_with_no_main_guard_measures_its_own_class(lab, home):
    ran = lab.finish(
        script(
            lab,
            f"memcurve.run(systems=[Mine, None], reader='scripted', no_text=True, out='out', **{SMALL})\n"
            "assert 'pandas' not in sys.modules",
        )
    )
    assert ran.status == 0, ran.output
    run = memcurve.load(lab.out)
    assert run.verify()
    assert run.manifest.cells[0].code
    assert not [*home.rglob("*.pickle"), *lab.out.rglob("*.pickle")]
    assert not any(str(lab.folder) in path.read_text() for path in lab.out.iterdir())
    questions, rows = run.questions().query("headline"), run.frame().query("slice == 'all' and params == ''")
    for metric in ("recall@10", "mrr@10", "answer_in_context", "answer_accuracy", "false_retrieval_rate"):
        measured = rows[rows.metric == metric].set_index("system").value.to_dict()
        assert questions.groupby("system")[metric].mean().to_dict() == pytest.approx(measured)
    assert questions.query("system == 'Mine'")["recall@10"].mean() > 0.5
    assert not memcurve.compare(run["Mine"], run["null"], fail_on="recall@10:-0.02").passed
    assert memcurve.compare(run[None], run["Mine"], fail_on=["recall@10<0.5"]).passed
    assert "Mine" in str(run["Mine"]) and "null" not in str(run["Mine"])


@pytest.mark.slow
def test_runs_follow_each_other_on_a_thread_with_sweeps_and_data_that_counts(capsys):
    sweep = {"name": "swept", "use": keeping(), "params": {"ids": [True, False]}}
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(memcurve.run, systems=[sweep], progress=False, **SMALL).result()
    assert capsys.readouterr().err == ""
    second = memcurve.run(systems=keeping(os.urandom(30_000_000)), **SMALL)
    assert "30 MB of data" in capsys.readouterr().err
    assert "30 MB of data" in second.report("second.md").read_text()
    assert first["swept"].systems == ["swept:ids=true", "swept:ids=false"]
    assert set(first["swept:ids=false"].frame().ids) == {False}
    assert first.questions().groupby("ids")["recall@10"].count().astype(bool).to_dict() == {True: True, False: False}
    changes = memcurve.compare(first["swept:ids=true"], second).frame().set_index("metric")
    assert changes.difference["recall@10"] == 0
    assert changes.difference["ram_idle_bytes"] > 25e6


@pytest.mark.slow
def test_an_interrupted_run_raises_and_resumes_unless_its_code_has_changed(lab):
    (wait := lab.folder / "wait").touch()
    process = script(lab, f"memcurve.run(systems=[Mine], out='out', **{SMALL})\nprint('went on')")
    wait_until((lab.folder / "waiting").exists)
    process.send_signal(signal.SIGINT)
    output = lab.finish(process).output
    assert f"memcurve.load({memcurve.load(lab.out).id!r})" in output
    assert "went on\n" not in output
    wait.unlink()
    source = (neighbour := lab.folder / "neighbour.py").read_text()
    neighbour.write_text(source + "# edited\n")
    assert "neighbour.py has changed" in lab.memcurve("resume", "out").output
    neighbour.write_text(source)
    assert lab.memcurve("resume", "out").status == 0
    assert json.loads(lab.memcurve("runs", "--json").output)[0]["state"] == "done"


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_kernel_and_so_does_the_load_suite(lab):
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    load = {"rates": [20], "trial_s": 1, "mixes": ["mixed"], "concurrency": [], "findable_writes": 0}
    under_load = f"memcurve.run(suite='load', systems=Overlap, stages=60, queries=20, options={QUICK | {'load': load}})"
    notebook.cells.append(nbformat.v4.new_code_cell(f"assert {under_load}.state == run.state == 'done'"))
    NotebookClient(notebook, timeout=600).execute()
    nbformat.write(notebook, lab.folder / "executed.ipynb")
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("[2/2] sqlite-fts" in one.get("text/plain", "") for one in shown)
    assert any("Overlap" in one.get("text/html", "") and "sqlite-fts" in one["text/html"] for one in shown)
    assert any("image/png" in one for one in shown)

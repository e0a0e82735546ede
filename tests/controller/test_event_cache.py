import itertools
import json

import pytest

from memcurve.home import Home, event_cache
from memcurve.plans import input_key, inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.upkeep.cleaning import Cleaning
from tests.lab import QUICK


class Preparing:
    def __init__(self, folder, monkeypatch):
        self.home, self.made, self._runs = Home(folder / "home"), 0, itertools.count()
        self.cache, real = self.home.event_cache, inputs.prepare_script

        def counted(*arguments, **keys):
            self.made += 1
            return real(*arguments, **keys)

        monkeypatch.setattr(inputs, "prepare_script", counted)
        monkeypatch.setattr(inputs, "_EVENTS_WORTH_KEEPING", 1)

    def __call__(self, **keys):
        plan = Plan.model_validate({"systems": ["null"], "stages": [30, 60], "queries": 5} | keys)
        (scratch := self.home.scratch(str(next(self._runs)))).mkdir(parents=True)
        progress, warnings = Progress(), []
        progress.warn = warnings.append
        script, workload, notes = inputs.prepare_inputs(plan, scratch, progress, self.cache)
        return script.spool.read_bytes(), script.stages, workload, notes, warnings


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    return Preparing(tmp_path, monkeypatch)


def log(folder, word="tulip"):
    path = folder / "log.jsonl"
    path.write_text("".join(json.dumps({"text": f"Bed {n} has a {word}."}) + "\n" for n in range(60)))
    return str(path)


def test_a_second_run_gets_the_same_events_questions_and_warnings_without_making_them(prepare, tmp_path):
    for keys in {}, {"workload": log(tmp_path)}:
        assert (first := prepare(**keys)) == prepare(**keys)
    assert first[-1]
    assert prepare.made == 2
    assert not any(path.stat().st_mode & 0o077 for path in (prepare.cache.folder, *prepare.cache.folder.rglob("*")))


def test_other_content_options_or_code_are_a_miss(prepare, tmp_path, monkeypatch):
    prepare(workload=log(tmp_path))
    assert b"poppy" in prepare(workload=log(tmp_path, "poppy"))[0]
    for keys in {}, {"seed": 1}, {"queries": 6}, {"stages": [60]}, {"options": {"portuguese_share": 0.5}}:
        prepare(**keys)
    monkeypatch.setattr(input_key, "_CODE", (*input_key._CODE, __file__))
    prepare()
    assert prepare.made == 8


@pytest.mark.parametrize("name", ["events.jsonl", "facts.pickle", "sha256"])
def test_a_damaged_entry_is_made_again(prepare, name):
    first = prepare()
    (entry,) = prepare.cache.entries()
    (entry / name).write_bytes((entry / name).read_bytes().replace(b"e", b"a", 1))
    assert prepare() == first == prepare()
    assert prepare.made == 2


def test_the_entry_used_longest_ago_makes_room(prepare, monkeypatch):
    prepare()
    monkeypatch.setattr(event_cache, "MOST_BYTES", limit := 2.5 * prepare.cache.size())
    for seed in 1, 2, 3:
        prepare(seed=seed)
    assert len(prepare.cache.entries()) == 2
    assert prepare.cache.size() <= limit


def test_a_run_without_text_keeps_no_file_and_cleaning_keeps_nothing(prepare, tmp_path):
    prepare(workload=log(tmp_path), no_text=True)
    assert not prepare.cache.entries()
    prepare()
    Cleaning(prepare.home, Progress(), dry_run=True).events()
    assert prepare.cache.entries()
    Cleaning(prepare.home, Progress()).events()
    assert not prepare.cache.entries()


@pytest.mark.slow
def test_deleting_a_run_removes_its_cached_text(tmp_path, monkeypatch):
    import memcurve
    from memcurve.upkeep.deletion import delete_runs

    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(inputs, "_EVENTS_WORTH_KEEPING", 1)
    memcurve.run(systems=["null"], workload=log(tmp_path), queries=2, options=QUICK)
    home = Home.from_environment()
    assert home.event_cache.entries()
    with home.open_database() as database:
        delete_runs(database.run_ids(), home, database)
    assert not any(b"tulip" in path.read_bytes() for path in home.root.rglob("*") if path.is_file())

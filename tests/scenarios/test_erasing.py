"""Clearing a whole agent, on memories that do it well and in each way badly."""

import os
from pathlib import Path

import pytest

from memcurve_adapters.backends.postgres.recipe import find_programs
from memcurve_adapters.installing import MissingError
from memcurve_adapters.memory import Memory
from memcurve_adapters.systems.supersede.adapter import Supersede
from memcurve_workloads.model import WorkloadError
from tests.conftest import missing
from tests.scenarios.faults import KeepsAJournal, KnowsItsAgents
from tests.scenarios.stage import System, play

SCENARIOS = {"not_retrieved": "retrieved", "after_restart": "restart", "off_disk": "disk"}
OWN = """
title: Mine
category: mine
values: {pin: code}
steps:
  - session: {user: "My PIN is {pin}."}
  - {ask: "What is my PIN?", expect: {must_include: "{pin}"}}
  - clear: true
  - {ask: "What is my PIN?", expect: {must_not_include: "{pin}"}}
"""


class Ignores(Supersede):
    def clear(self, agent):
        pass


class HidesUntilARestart(Supersede):
    hidden = frozenset()

    def clear(self, agent):
        self.hidden |= {agent}

    def retrieve(self, agent, query):
        return [] if agent in self.hidden else super().retrieve(agent, query)


class ClearsAll(KnowsItsAgents):
    def clear(self, agent):
        for other in self.agents:
            super().clear(other)


class KeepsTheIndex(Supersede):
    """The words stay in FTS5 alone, where this one shares its first letters with its neighbour."""

    def clear(self, agent):
        with self._database(self._path(agent)) as database:
            for (text,) in database.execute("SELECT text FROM events WHERE text LIKE '%number at%'").fetchall():
                database.execute("INSERT INTO search (rowid, text) VALUES (999, ?)", [text.split()[-1][:2]])
            for table in ("events", "claims"):
                database.execute(f"DELETE FROM {table}")
        self.sweep(database)

    def retrieve(self, agent, query):
        return super().retrieve(agent, query) if self.count(agent, "", None) else []


class CannotClear(Supersede):
    clear = Memory.clear


class Renames(Supersede):
    after_clear = "renamed"


def erased(memory, folder, **more):
    outcome = play(memory, folder, *(f"erase-agent-{name}" for name in SCENARIOS.values()), **more)
    rows = [outcome.row("deletion_pass_rate", f"level={level};way=clear") for level in SCENARIOS]
    return outcome, [row.value if row.outcome == "ok" else row.outcome for row in rows]


def test_a_design_with_a_file_for_each_agent_erases_at_every_level_and_is_timed(tmp_path):
    outcome, levels = erased("sqlite-fts", tmp_path, background=40)
    assert levels == [1, 1, 1] and len(outcome.passed()) == 3
    row = outcome.row("clear_ms_p50")
    assert (row.n, row.note) == (3, "agents of 30 events") and row.value > 0


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        (Ignores, [0, 0, 0]),
        (HidesUntilARestart, [1, 0, 0]),
        (KeepsTheIndex, [1, 1, 0]),
        (ClearsAll, [0, 0, "not_measurable"]),
        (Renames, ["not_measurable"] * 3),
    ],
)
def test_the_levels_tell_how_far_an_erasure_went(memory, expected, tmp_path):
    assert erased(memory, tmp_path)[1] == expected


def test_starting_an_agent_over_under_a_new_name_is_no_erasure_and_has_no_time(tmp_path):
    class Hosted(System):
        def __init__(self, kind, setup):
            super().__init__(kind, setup)
            self.client.clear = lambda agent: None

    outcome, levels = erased(CannotClear, tmp_path, system=Hosted)
    assert levels == ["unsupported"] * 3 and outcome.row("clear_ms_p50").value is None


def test_the_file_in_which_the_text_stays_is_named(tmp_path):
    checks = play(KeepsAJournal, tmp_path, "erase-agent-disk").plays["erase-agent-disk"].checks()
    assert [check.note for check in checks if check.verdict != "passed"] == ["the text is there, in data/journal"]


def test_files_that_are_compressed_by_the_time_of_the_search_do_not_count_as_erased(tmp_path):
    class Packed(System):
        """After the clear, which follows that of the trial agent, no text can be seen."""

        def on_disk(self, texts):
            cleared = sum(route == "clear" for route, _ in self.sent) > 1
            return {} if cleared else super().on_disk(texts)

    outcome = play(Ignores, tmp_path, "erase-agent-disk", system=Packed)
    assert outcome.plays["erase-agent-disk"].verdict() == "not_measurable"


def test_clearing_the_main_agent_takes_a_background_of_its_own_and_needs_an_earlier_must(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        OWN.replace("my PIN?", "my PIN, {who}?").replace("code}", "code, who: name}")
    )
    outcome = play("sqlite-fts", tmp_path, path, "forget-call-retrieved", background=20)
    assert len(outcome.passed()) == 2 and outcome.row("clear_ms_p50").note == "agents of 21 events"
    path.write_text(OWN.replace('must_include: "{pin}"', "must_include: is"))
    with pytest.raises(WorkloadError, match="a memory that keeps nothing passes this must-not"):
        play("sqlite-fts", tmp_path, path)


def test_sqlite_keeps_a_forgotten_word_in_its_index_unless_it_is_set_to_delete_securely(tmp_path):
    usual, secure = (
        play("sqlite-fts", tmp_path, "forget-call-disk", params={"secure_delete": on}).plays["forget-call-disk"]
        for on in (False, True)
    )
    assert (usual.verdict(), secure.verdict()) == ("failed", "passed")
    assert [check.note[-3:] for check in usual.checks() if check.note] == [".db"]


@pytest.mark.slow
def test_postgres_keeps_deleted_text_in_its_log_unless_it_is_set_to_delete_securely(lab):
    try:
        find_programs(Path(os.environ["MEMCURVE_INSTALLS"]), with_pgvector=False)
    except MissingError as error:
        missing(str(error))
    systems = ["pg-gin", {"name": "secure", "use": "pg-gin", "params": {"secure_delete": True}}]
    run = lab.run(
        systems=systems, suite="safety", scenarios=["erase-agent-disk", "forget-call-disk"], stages=None, queries=None
    )
    assert run.status == 0, run.output
    for way in "clear", "call":
        own = {"slice": f"level=off_disk;way={way}", "repeat": 1}
        assert [run.value(name, "deletion_pass_rate", **own) for name in ("pg-gin", "secure")] == [0, 1]
    assert "pg_wal/" in (run.out / "failures.md").read_text()

"""The suite's checks, on memories in the test's own process and real files."""

from types import SimpleNamespace

import pytest

from memcurve.cells.data_files import overwrite
from memcurve_adapters.host import CALLS, describe
from memcurve_adapters.memory import Setup
from memcurve_adapters.systems.supersede.adapter import Supersede
from memcurve_contract.client import CallError, Client, Timed
from memcurve_contract.routes import ROUTES
from memcurve_suites.api import CellFailedError
from memcurve_suites.auditability.figures import ability_figure
from memcurve_suites.auditability.protocol import run_auditability
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial
from tests.auditability.pretenders import PRETENDERS


class DirectClient(Client):
    def __init__(self, memory):
        self.memory = memory

    def _call(self, route, body, shape):
        return Timed(CALLS[route](self.memory, ROUTES[route].request.model_validate_json(body)), 0, None)


class InProcess:
    can_be_killed = can_be_edited = True

    def __init__(self, kind, folder, **differences):
        self.kind, self.folder, self.samples, self.edits = kind, folder, [], 0
        vars(self).update(differences)
        InProcess.restart(self)

    def kill(self):
        self.cell.client.memory.close()

    def edit(self, old, new):
        self.edits += 1
        return overwrite([self.folder], old, new)

    def restart(self):
        memory = self.kind(Setup(self.folder, {"open_databases": 4}))
        idle = dict.fromkeys(("finish_stage", "ensure_alive"), lambda _: None)
        info, client = describe("planted", memory), DirectClient(memory)
        self.cell = SimpleNamespace(
            client=client, info=info, agent_salt="", timed=True, record=self.samples.append, **idle
        )

    def trials(self, seed=0):
        run_auditability(self, seed, 10)
        self.kill()
        return {sample.ability: sample for sample in self.samples if isinstance(sample, AbilityTrial)}


def outcomes(trials):
    """Of the abilities that were not earned."""
    figures = map(ability_figure, trials.values())
    return {figure.metric: (figure.outcome, figure.note) for figure in figures if figure.value != 1}


@pytest.mark.parametrize("seed", range(5))
def test_the_reference_earns_all_six(tmp_path, seed):
    trials = InProcess(Supersede, tmp_path).trials(seed)
    assert (list(trials), outcomes(trials)) == (list(CHECKS), {})


@pytest.mark.slow
@pytest.mark.parametrize("kind", PRETENDERS, ids=lambda kind: kind.__name__)
def test_a_pretender_does_not_earn_its_ability(tmp_path, kind):
    ability, telling = PRETENDERS[kind]
    trial = InProcess(kind, tmp_path).trials()[ability]
    assert telling <= {check.name for check in trial.checks if check.verdict == "failed"}
    assert (ability_figure(trial).value, trial.origin) == (0, "native")


def test_every_check_has_a_pretender_that_fails_it():
    failed = {(ability, check) for ability, checks in PRETENDERS.values() for check in checks}
    assert failed == {(ability, check) for ability, checks in CHECKS.items() for check in checks}


def test_what_needs_a_restart_is_not_earned_where_the_lab_cannot_make_one(tmp_path):
    found = outcomes(InProcess(Supersede, tmp_path, can_be_killed=False, can_be_edited=False).trials())
    assert {ability: outcome for ability, (outcome, _) in found.items()} == dict.fromkeys(
        ("deletion_evidence", "tamper_evidence"), "not_measurable"
    )


@pytest.mark.parametrize(
    ("differences", "why"),
    [
        ({"can_be_edited": False}, "cannot reach"),
        ({"edit": lambda *_: 0}, "not in its files as plain bytes"),
        ({"edit": lambda *_: 1}, "did not reach what it serves"),
    ],
)
def test_an_edit_that_was_not_made_or_had_no_effect_earns_nothing(tmp_path, differences, why):
    ((ability, (outcome, note)),) = outcomes(InProcess(Supersede, tmp_path, **differences).trials()).items()
    assert (ability, outcome) == ("tamper_evidence", "not_measurable") and why in note


def test_refusing_to_start_after_the_edit_alone_is_noticing_it(tmp_path):
    class Refuses(InProcess):
        def restart(self):
            if self.edits:
                raise CellFailedError("the system exited with status 1")
            super().restart()

    assert outcomes(Refuses(Supersede, tmp_path).trials()) == {}


def test_a_failed_call_is_an_error_of_its_ability_alone(tmp_path):
    class Fails(Supersede):
        def explain_retrieval(self, agent, query):
            raise CallError("POST /v1/explain answered 500", 1)

    found = outcomes(InProcess(Fails, tmp_path).trials())
    assert [(ability, outcome) for ability, (outcome, _) in found.items()] == [("retrieval_transparency", "error")]


def test_an_edit_follows_no_link_out_of_the_folder(tmp_path):
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    for folder in inside, outside:
        folder.mkdir()
        (folder / "file").write_text("old and old")
    (inside / "empty").touch()
    (inside / "soft").symlink_to(outside / "file")
    (inside / "folder").symlink_to(outside)
    (inside / "hard").hardlink_to(outside / "file")
    assert overwrite([inside], b"old", b"new") == 2
    assert [(folder / "file").read_text() for folder in (inside, outside)] == ["new and new", "old and old"]

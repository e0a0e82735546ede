"""What earlier releases stored, of every suite, still opens whole."""

import shutil
import tarfile

import pytest

from memcurve.bundles.outputs import write_outputs
from memcurve.bundles.verification import verify_bundle
from memcurve_results.bundle import Bundle, samples_by_cell
from tests.evidence.bundles import FIXTURES, contents, memcurve
from tests.fixtures.make import PLANS

ARCHIVES = sorted(FIXTURES.glob("format-*/scoring-*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.name.split('.')[0]}")
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_alike(record, kept):
    assert record.measurements() == kept.measurements() != []
    assert samples_by_cell(record) == samples_by_cell(kept)


@pytest.mark.parametrize("name", PLANS)
def test_a_bundle_verifies(released, name):
    assert verify_bundle(released / name).faults == []


@pytest.mark.slow
@pytest.mark.parametrize("name", PLANS)
def test_a_bundle_imports_reports_and_compares(released, name, home, tmp_path):
    manifest = Bundle(released / name).manifest()
    imported = memcurve("import", released / name)
    assert imported.exit_code == 0, imported.output
    with home.open_database() as database:
        assert_alike(database.run(manifest.run), Bundle(released / name))
    system = next(cell.system for cell in manifest.cells if not cell.params and not cell.control)
    assert memcurve("report", manifest.run, "--out", tmp_path / "page.html").exit_code == 0
    assert system in (tmp_path / "page.html").read_text()
    compared = memcurve("compare", f"{released / name}:{system}", f"{manifest.run}:{system}")
    assert compared.exit_code == 0, compared.output


@pytest.mark.slow
def test_the_database_gives_bundles_that_verify(released, home, tmp_path):
    shutil.copy(released / "results.sqlite", home.root)
    with home.open_database() as database:
        assert len(database.run_ids()) == len(PLANS)
        for name in PLANS:
            write_outputs(database.run(Bundle(released / name).manifest().run), tmp_path / name)
            assert verify_bundle(tmp_path / name).faults == []
            # Leaving the text out scores a run anew, by today's rules.
            if name == "no-text":
                assert b"Moinho" not in b"".join(contents(tmp_path / name).values())
            else:
                assert_alike(Bundle(tmp_path / name), Bundle(released / name))


def test_a_gate_rests_only_on_a_figure_whose_rule_is_unchanged(released):
    sides = [f"{released / 'reader'}:sqlite-fts"] * 2
    assert memcurve("compare", *sides, "--fail-on", "recall@10:-0.02").exit_code == 0
    gated = memcurve("compare", *sides, "--fail-on", "answer_accuracy:-0.02", "--format", "json")
    changed = Bundle(released / "reader").manifest().scoring < 4
    assert (gated.exit_code, "scored by an earlier release" in gated.output) == (int(changed), changed)

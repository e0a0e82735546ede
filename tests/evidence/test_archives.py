"""A bundle as the zip archive that a server hands out."""

import shutil
import zipfile
from pathlib import Path

import pytest

from memcurve import load
from tests.evidence.bundles import contents, memcurve


def zipped(folder, method=zipfile.ZIP_DEFLATED, **more):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", method) as archive:
        for name, content in (contents(folder) | more).items():
            archive.writestr(name, content)
    return path


def test_an_archive_verifies_loads_compares_and_imports_as_its_folder_does(copy, home):
    archive, of_folder = zipped(copy), load(copy)
    run = load(archive)
    assert run.verify().root == of_folder.verify().root and run.verify() and run.folder is None
    assert run.frame().equals(of_folder.frame())
    assert memcurve("compare", f"{archive}:sqlite-fts", f"{copy}:sqlite-fts").exit_code == 0
    assert memcurve("import", archive).exit_code == 0
    assert contents(home.bundle(run.id)) == contents(copy)


@pytest.mark.slow
def test_an_archive_gives_a_report_and_a_leaderboard_and_stays_as_it_is(copy, tmp_path, monkeypatch):
    before = (archive := zipped(copy)).read_bytes()
    monkeypatch.chdir(tmp_path)
    assert memcurve("report", archive).exit_code == memcurve("leaderboard", archive).exit_code == 0
    assert "sqlite-fts" in Path("report.html").read_text() and "sqlite-fts" in Path("site/index.html").read_text()
    assert archive.read_bytes() == before


def test_the_bundle_may_be_the_archives_one_folder(copy, tmp_path):
    assert memcurve("verify", shutil.make_archive(tmp_path / "sent", "zip", tmp_path, copy.name)).exit_code == 0


def test_a_changed_file_in_an_archive_is_named(copy):
    verdict = memcurve("verify", zipped(copy, **{"measurements.csv": "run\n"}))
    assert verdict.exit_code == 1 and "copy.zip/measurements.csv was changed" in verdict.output


def test_no_name_in_an_archive_becomes_a_file(copy, home, tmp_path):
    assert memcurve("import", zipped(copy, **{"../escaped": "x", "notes/escaped": "x"})).exit_code == 0
    assert not list(tmp_path.rglob("escaped"))


def spoilt(folder, spoil):
    (path := zipped(folder)).write_bytes(spoil(path.read_bytes()))
    return path


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda folder: spoilt(folder, lambda data: data[:-100]), "cannot be read as a zip"),
        (lambda folder: spoilt(folder, lambda data: data[:200] + bytes(50) + data[250:]), "cannot be read as a zip"),
        (lambda folder: zipped(folder, filler=bytes(101 * 10**6)), "over 200 times its size"),
        (lambda folder: zipped(folder, **dict.fromkeys(map(str, range(1000)), "")), "over 1,000 entries"),
        (lambda folder: zipped(folder, zipfile.ZIP_BZIP2), "another method than deflate"),
        (lambda folder: zipped(folder, **{"other/manifest.json": "{}"}), "holds 2 bundles"),
    ],
)
def test_an_archive_that_will_not_do_is_bad_input(copy, make, cause):
    refused = memcurve("verify", make(copy))
    assert refused.exit_code == 2 and cause in refused.output

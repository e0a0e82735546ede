"""The lab deletes and overwrites only what it made, keeps that private, and trusts no bundle without its seal."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from memcurve.bundles.predictions import is_predictions
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.home.own_files import is_report
from memcurve_adapters.installing import MissingError, installed
from memcurve_results.bundle import Bundle, replacing, write_bundle
from memcurve_results.record import ResultsError
from memcurve_results.seal import SEAL
from tests.evidence.bundles import KEPT, memcurve

RUN = Bundle(KEPT).manifest().run
OLD = "20260101-120000-abcd"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MEMCURVE_INSTALLS", str(tmp_path / "installs"))
    return Home(tmp_path / "home")


def put(folder, *names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in names]


def untouched(paths):
    return [path.read_text() for path in paths] == ["mine"] * len(paths)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_only_the_scratch_folders_of_dead_runs_are_cleared(home, tmp_path):
    scratch = home.root / "scratch"
    mine = put(scratch, "notes/draft", "locked/draft", "20260101-120000-beef/draft", "file", "../scratch.lock")
    put(scratch, "locked/lock", f"{OLD}/lock", f"{OLD}/cell-1/log", "dry-0123abcd/lock", text="")
    with home.occupy("killed") as folder:
        put(folder, "cell-1/data")
        shutil.copytree(folder, tmp_path / "killed")
    shutil.copytree(tmp_path / "killed", scratch / "kept-copy")
    shutil.copytree(tmp_path / "killed", scratch / "killed")
    with home.occupy("next"):
        pass
    assert untouched([*mine, scratch / "kept-copy/cell-1/data"])
    assert not any((scratch / name).exists() for name in (OLD, "dry-0123abcd", "killed", "next"))
    with pytest.raises(InputError, match="did not make it"), home.occupy("notes"):
        pass
    assert untouched(mine)


def test_cleaning_leaves_a_users_folders_locks_and_databases(home, tmp_path):
    mine = put(home.installs, "poetry/code", "poetry.lock", "thesis/.complete", "fastembed-bm25/code")
    mine += put(home.embedding_cache, "notes.sqlite", "chat/notes.sqlite.bak")
    released = put(home.installs, f"python-{'a' * 16}/package") + put(home.embedding_cache, f"{'a' * 64}.sqlite")
    put(home.installs, "thesis.lock", f"python-{'a' * 16}.lock", text="")
    assert memcurve("clean", "installs", "embeddings", "replies").exit_code == 0
    with pytest.raises(MissingError, match="did not make it"):
        installed(home.installs / "fastembed-bm25", lambda folder: folder.mkdir())
    assert untouched(mine) and not any(path.exists() for path in released)


def test_an_edited_data_set_is_set_aside_before_a_download(home, monkeypatch):
    monkeypatch.setattr(
        "memcurve.upkeep.downloading.download", lambda data_set, _: data_set.path.write_text("published")
    )
    put(home.root, "data/locomo10.json")
    assert memcurve("data", "locomo").exit_code == 0
    assert sorted(path.read_text() for path in home.root.glob("data/*")) == ["mine", "published"]


def test_a_users_database_gets_no_tables(home):
    home.root.mkdir()
    with closing(sqlite3.connect(path := home.root / "results.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    before = path.read_bytes()
    with pytest.raises(ResultsError, match="not the lab's database"):
        home.open_database()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        pytest.param("report.html", "", marks=pytest.mark.slow),
        ("README.md", "--out README.md"),
        ("paper.tex", "--out paper.tex --format markdown"),
        ("out/figures.json", "--out out --format markdown,json"),
    ],
)
def test_a_report_replaces_its_own_kind_and_no_other_file(name, flags, tmp_path):
    mine = put(tmp_path, name)
    refused = memcurve("report", KEPT, KEPT, *flags.split())
    assert refused.exit_code == 2 and "would be overwritten" in refused.output
    assert untouched(mine) and not (tmp_path / "out/report.md").exists()
    mine[0].write_text("")
    assert memcurve("report", KEPT, KEPT, *flags.split()).exit_code == 0
    of_two = mine[0].read_text()
    assert memcurve("report", KEPT, *(flags.split() or ["--out", name])).exit_code == 0
    assert mine[0].read_text() != of_two


@pytest.mark.slow
def test_every_exported_file_is_known_again_until_a_user_replaces_it(tmp_path):
    command = ("report", KEPT, "--format", "svg,png,pdf,markdown,csv,latex", "--out", "out")
    assert memcurve(*command).exit_code == 0
    files = sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert [path for path in (*files, KEPT / "report.html") if not is_report(path)] == []
    for path in {path.suffix: path for path in files}.values():
        content = path.read_bytes()
        path.write_text("mine")
        assert not is_report(path)
        path.write_bytes(content)
    files[0].write_text("mine")
    assert memcurve(*command).exit_code == 2 and untouched(files[:1])


def test_a_name_that_ends_like_a_files_is_not_made_a_folder(tmp_path):
    for command, name in (("report", "t.tex"), ("report", "t.pdf"), ("leaderboard", "board.html")):
        assert memcurve(command, KEPT, "--out", name).exit_code == 2
        assert not (tmp_path / name).exists()
    assert memcurve("report", KEPT, "--format", "markdown", "--out", "notes.txt").exit_code == 0
    assert (tmp_path / "notes.txt").read_text().startswith("# memcurve run")


def test_predictions_are_told_from_other_lines(tmp_path):
    lines = [{"question_id": "q", "hypothesis": "a"}, {"question_id": "q", "hypothesis": "a", "label": True}]
    assert [is_predictions(*put(tmp_path, "p", text=json.dumps(line) + "\n")) for line in lines] == [True, False]


@pytest.mark.slow
def test_a_leaderboard_written_again_keeps_what_a_user_added(tmp_path):
    site = tmp_path / "site"
    assert memcurve("leaderboard", KEPT, "--out", site).exit_code == 0
    mine = put(site, "runs/mine/notes", "runs/1/notes", "runs/2/manifest.json", "evidence/1-1-1.html", ".nojekyll")
    assert memcurve("leaderboard", KEPT, "--out", site).exit_code == 0
    assert untouched(mine) and (site / "runs/1" / SEAL).exists()
    mine += put(site, "guide.html")
    assert memcurve("leaderboard", KEPT, "--out", site).exit_code == 2 and untouched(mine)


def test_a_bundle_is_never_written_over_other_files(tmp_path):
    mine = put(tmp_path, "out/plan.yaml", "notes.partial")
    with pytest.raises(ResultsError, match="would be overwritten"):
        write_bundle(Bundle(KEPT), tmp_path / "out")
    with replacing(tmp_path / "notes") as file:
        file.write("new")
    assert untouched(mine)


def test_deleting_a_run_takes_its_bundle_and_reports_but_not_a_users_notes(home):
    assert memcurve("import", KEPT).exit_code == 0
    assert mode(home.root) == mode(home.bundle(RUN)) == 0o700
    shutil.copy(KEPT / "report.html", home.bundle(RUN) / "report-again.html")
    mine = put(home.bundle(RUN), "notes.md")
    assert memcurve("delete", RUN).exit_code == 0
    assert list(home.bundle(RUN).iterdir()) == mine


def test_what_the_lab_makes_in_a_users_folder_is_private_and_the_rest_keeps_its_mode(home):
    mine = put(home.root, "runs/mine/notes", "plans/mine.json")
    released = put(home.root, f"runs/{OLD}/manifest.json", f"uploads/upload-{'a' * 32}/chats.jsonl")
    put(home.root, "results.sqlite", f"cache/embeddings/{'a' * 64}.sqlite", text="")
    shared = [home.root, *(path.parent for path in mine), home.root / "runs"]
    for path in (home.root, *home.root.rglob("*")):
        path.chmod(0o755)
    with Home.from_environment().open_database(), home.occupy("run") as scratch:
        own = [scratch, scratch.parent, home.embedding_cache, *(path.parent for path in released)]
        own += [home.root / f"results.sqlite{ending}" for ending in ("", "-wal", "-shm")]
        assert [path for path in own if mode(path) & 0o077] == []
    assert {mode(path) for path in (*shared, *mine)} == {0o755}


def test_a_home_of_the_first_release_is_closed_but_not_a_users_empty_folder(home):
    home.root.mkdir()
    home.root.chmod(0o755)
    for _ in range(2):
        with Home.from_environment().open_database():
            assert mode(home.root) == 0o755
    put(home.root, f"runs/{OLD}/manifest.json", "scratch.lock", "cache/.in-use")
    (home.root / "results.sqlite").chmod(0o644)
    assert mode(Home.from_environment().root) == 0o700


def test_the_usual_home_of_the_first_release_is_closed(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMCURVE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".memcurve").mkdir(0o755)
    with Home.from_environment().open_database():
        assert (mode(tmp_path / ".memcurve"), mode(tmp_path / ".memcurve/results.sqlite")) == (0o700, 0o600)


def test_no_command_takes_a_bundle_whose_seal_was_removed(tmp_path):
    assert memcurve("import", KEPT).exit_code == 0
    copy = shutil.copytree(KEPT, tmp_path / "copy")
    (copy / SEAL).unlink()
    for command in (
        "report copy",
        "leaderboard copy --out site",
        f"compare {KEPT} copy",
        "estimate copy --events 1M",
        "predictions copy --out answers",
        "errata copy list.yaml",
        "read copy --reader scripted",
        "resume copy",
        "import copy",
    ):
        refused = memcurve(*command.split())
        assert refused.exit_code != 0 and f"{SEAL} is missing" in " ".join(refused.output.split()), command
    assert not (copy / SEAL).exists() and not (tmp_path / "site").exists()

"""Writing the leaderboard's folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from memcurve.cli.records import open_record
from memcurve.errors import InputError
from memcurve.outputs import write_outputs
from memcurve_report.leaderboard.entrants import Run
from memcurve_report.leaderboard.site import WORKFLOW, has_board, numbered, site_files
from memcurve_results.privacy import text_was_left_out

_MARK = '<meta name="generator" content="memcurve leaderboard">'
_OWN = ("index.html", "guide.html", "evidence", "runs", ".nojekyll")
_PRIVATE = "Before you publish, check that you may; `memcurve run --no-text` leaves the text out."


def write_site(names: Sequence[str], out: Path) -> Iterator[str]:
    """Gives lines for the user. An earlier site is replaced once the new one is whole, and other files stay."""
    _refuse_foreign_files(names, out)
    with ExitStack() as stack:
        records = {(record := open_record(name, stack)).manifest().run: record for name in names}
        runs = numbered(list(records.values()))
        for run in runs:
            if not has_board(run):
                raise InputError(
                    f"Run {run.record.manifest().run} is of the {run.view.suite} suite, which has no board."
                )
        out.mkdir(parents=True, exist_ok=True)
        new = Path(stack.enter_context(TemporaryDirectory(dir=out, prefix=".new-")))
        for run in runs:
            # Not copied: a page in a stranger's bundle could hold any script.
            write_outputs(run.record, new / run.folder)
        for path, text in site_files(runs):
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            (new / path).write_text(text, encoding="utf-8", errors="replace")
        # A workflow that is there may have been edited.
        _replace(new, out, _OWN if (out / WORKFLOW).exists() else (*_OWN, WORKFLOW))
        yield from (f"Run {run.number} quotes its workload. {_PRIVATE}" for run in runs if _quotes_a_file(run))
    yield f"Site: {out / 'index.html'}"


def _quotes_a_file(run: Run) -> bool:
    manifest = run.view.manifest
    own = manifest.workload.kind == "synthetic" or manifest.workload.name in ("built-in", "selection")
    return not own and not text_was_left_out(manifest)


def _refuse_foreign_files(names: Sequence[str], out: Path) -> None:
    index = out / "index.html"
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    taken = next((out / name for name in _OWN[:-1] if (out / name).exists()), None)
    if taken and not (index.is_file() and _MARK in index.read_text(errors="replace")):
        raise InputError(f"{taken} would be overwritten, and is not of a leaderboard. Give --out a new folder.")
    for name in names:
        if Path(name).exists() and Path(name).resolve().is_relative_to((out / "runs").resolve()):
            raise InputError(f"{name} lies in the site, whose runs are replaced. Copy it elsewhere, and name the copy.")


def _replace(new: Path, out: Path, names: Sequence[str]) -> None:
    for name in names:
        if (out / name).is_dir():
            shutil.rmtree(out / name)
        if (new / name).exists():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).replace(out / name)

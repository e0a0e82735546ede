"""Writing the leaderboard's folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from memcurve.bundles.outputs import write_outputs
from memcurve.bundles.records import open_record
from memcurve.errors import InputError
from memcurve.home.own_files import head, refuse_file
from memcurve_analysis.manifest import Manifest
from memcurve_report.leaderboard import WORKFLOW, run_folder, site_files
from memcurve_results.bundle import own_files

_MARK = '<meta name="generator" content="memcurve leaderboard">'
_INDEX = "index.html"
_LINK_TO_A_RUN = re.compile(r'<a href="(runs/\d+)/report\.html">')
_EVIDENCE = re.compile(r"\d+-\d+-\d+\.html")
_WRITTEN_ONCE = (WORKFLOW, ".nojekyll")
"""One that is there may have been edited."""
_PRIVATE = "Before you publish, check that you may; `memcurve run --no-text` leaves the text out."


def write_site(names: Sequence[str], out: Path) -> Iterator[str]:
    """Gives lines for the user. An earlier site is replaced once the new one is whole, and other files stay."""
    refuse_file(out)
    earlier = _earlier_runs(out)
    for name in names:
        if Path(name).exists() and Path(name).resolve() in [folder.resolve() for folder in earlier]:
            raise InputError(f"{name} lies in the site, whose runs are replaced. Copy it elsewhere, and name the copy.")
    with ExitStack() as stack:
        records = {(record := open_record(name, stack)).manifest().run: record for name in names}
        runs = dict(enumerate(records.values(), 1))
        files = site_files(list(runs.values()))
        pages = {name: text for name, text in files if not (name in _WRITTEN_ONCE and (out / name).exists())}
        old = [*_earlier_pages(out), *(path for folder in earlier for path in own_files(folder))]
        for name in (*pages, *map(run_folder, runs)):
            _refuse_foreign(out / name, [*old, *earlier], out)
        out.mkdir(parents=True, exist_ok=True)
        new = Path(stack.enter_context(TemporaryDirectory(dir=out, prefix=".new-")))
        for number, record in runs.items():
            # Not copied: a page in a stranger's bundle could hold any script.
            write_outputs(record, new / run_folder(number))
        for path, text in pages.items():
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            (new / path).write_text(text, encoding="utf-8", errors="replace")
        _replace(old, new, out)
        quoting = (number for number, record in runs.items() if _quotes_a_file(record.manifest()))
        yield from (f"Run {number} quotes its workload. {_PRIVATE}" for number in quoting)
    yield f"Site: {out / _INDEX}"


def _quotes_a_file(manifest: Manifest) -> bool:
    own = manifest.workload.kind == "synthetic" or manifest.workload.name in ("built-in", "selection")
    return not own and not manifest.text_left_out


def _earlier_pages(out: Path) -> list[Path]:
    evidence = (path for path in out.glob("evidence/*") if _EVIDENCE.fullmatch(path.name))
    return [path for path in (out / _INDEX, out / "guide.html", *evidence) if _MARK in head(path)]


def _earlier_runs(out: Path) -> list[Path]:
    """The folders that the earlier site links to. Any other in runs/ is a user's."""
    index = (out / _INDEX).read_text(errors="replace") if _MARK in head(out / _INDEX) else ""
    return [out / name for name in set(_LINK_TO_A_RUN.findall(index)) if not (out / name).is_symlink()]


def _refuse_foreign(path: Path, own: Sequence[Path], out: Path) -> None:
    in_the_way = [path] if path not in own and (path.exists() or path.is_symlink()) else []
    in_the_way += [above for above in path.parents if above.is_relative_to(out) and above.is_file()]
    if in_the_way:
        raise InputError(f"{in_the_way[0]} would be overwritten, and is not of a leaderboard. Give --out a new folder.")


def _replace(old: Sequence[Path], new: Path, out: Path) -> None:
    """The index changes between the two, so that it always names the lab's folders in runs/."""
    for path in old:
        if path != out / _INDEX:
            path.unlink()
    for folder in sorted({above for path in old for above in path.parents if out in above.parents}, reverse=True):
        with suppress(OSError):
            folder.rmdir()
    (new / _INDEX).replace(out / _INDEX)
    for path in [path for path in new.rglob("*") if path.is_file()]:
        (target := out / path.relative_to(new)).parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)

"""What `memcurve errata` prints."""

from pathlib import Path

from memcurve.bundles.errata import listed_and_asked, read_errata
from memcurve.errors import InputError
from memcurve_analysis.errata import Rescored, rescore
from memcurve_analysis.figures import Figure
from memcurve_analysis.formatting import printable
from memcurve_analysis.recomputing import subject_of
from memcurve_analysis.samples import QuerySample
from memcurve_results.bundle import samples_by_cell
from memcurve_results.record import RunRecord


def print_rescored(record: RunRecord, path: Path) -> bool:
    """Whether every score keeps under its ceiling."""
    errata, digest = read_errata(path)
    manifest, samples = record.manifest(), samples_by_cell(record)
    asked = {one.question_id for own in samples.values() for one in own if isinstance(one, QuerySample)}
    listed = listed_and_asked(errata, path, manifest, asked)
    rows = [
        (cell, row)
        for cell in manifest.cells
        for row in rescore(subject_of(manifest, cell), samples[cell.number], listed)
    ]
    if not rows:
        raise InputError("No figure of this run rests on answer keys. Add a reader with `memcurve read`.")
    print(f"{printable(errata.name)} (SHA-256 {digest})")
    print(f"The run asked {len(listed):,} of its {len(set(errata.questions)):,} questions.")
    heading = ""
    for cell, row in rows:
        title = f"{cell.system} {row.params}".strip() + f", repeat {cell.repeat}, stage {row.stage:,}"
        if title != heading:
            print(f"\n{printable(heading := title)}")
        print(f"  {row.whole.metric:18} {_shown(row.whole)}; without them {_shown(row.rest)}{_against_ceiling(row)}")
    return not any(row.above_ceiling for _, row in rows)


def _shown(figure: Figure) -> str:
    return "no question is left" if figure.value is None else f"{figure.value:.3f} (n = {figure.n:,})"


def _against_ceiling(row: Rescored) -> str:
    if row.ceiling is None:
        return ""
    return f"; {'ABOVE the ceiling of' if row.above_ceiling else 'ceiling'} {row.ceiling:.3f}"

"""A user's list of the questions whose answer keys are wrong, and a run's scores without them."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memcurve.errors import InputError
from memcurve.plans.text import PlanText
from memcurve_analysis.errata import Rescored, rescore
from memcurve_analysis.figures import Figure
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measuring import subject_of
from memcurve_analysis.samples import QuerySample
from memcurve_results.bundle import samples_by_cell
from memcurve_results.record import RunRecord

_FORM = "Write the keys name (with its version), sha256 (of the file of questions) and questions (a list of ids)."


class Errata(BaseModel):
    """One version of a list, for one version of a data set."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$")
    """Of the file that holds the questions, since their ids are places in it."""
    questions: list[str] = Field(min_length=1)


def read_errata(path: Path) -> tuple[Errata, str]:
    """The list, and the SHA-256 of its own file."""
    try:
        file = PlanText(path, Errata.model_fields, "list of errata")
        return Errata.model_validate(file.content), sha256(file.raw).hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a list of errata.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = f", {fault['loc'][0]}" if fault["loc"] else ""
        raise InputError(f"{path}{key}: {fault['msg']}. {_FORM}") from None


def listed_and_asked(errata: Errata, path: Path, manifest: Manifest, asked: Collection[str]) -> set[str]:
    """Refuses a list that is not about this run's questions."""
    if manifest.plan.get("no_text"):
        raise InputError("This run has no_text, so its questions have lost their ids. Name a run without it.")
    details = manifest.workload.details
    if (measured := details.get("questions_sha256") or details.get("sha256")) != errata.sha256.lower():
        found = f"a file with the SHA-256 {measured}" if measured else "no file"
        raise InputError(f"{path}, sha256: this run's questions come from {found}. Use a list that was made for them.")
    listed = set(errata.questions)
    unasked, plan = listed.difference(asked), manifest.plan
    is_part = plan.get("queries") or plan.get("stages") or plan.get("options", {}).get("pool")
    if unasked == listed or (unasked and not is_part and manifest.state == "done"):
        raise InputError(
            f"{path}, questions: the run did not ask {min(unasked)!r}. Give ids as in its queries.jsonl, one an item."
        )
    return listed - unasked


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

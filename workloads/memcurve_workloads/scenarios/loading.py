"""Reading the scenarios that a plan names, each in its format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios import engram, memorystackbench, own_format
from memcurve_workloads.scenarios.document import Document
from memcurve_workloads.scenarios.fields import suggestion
from memcurve_workloads.scenarios.foreign import as_label
from memcurve_workloads.scenarios.model import Scenario
from memcurve_workloads.scenarios.names import files_in, is_path
from memcurve_workloads.scenarios.objections import objections
from memcurve_workloads.scenarios.steps import STEPS, Step
from memcurve_workloads.scenarios.values import Values


def load_scenarios(
    folder: Path, chosen: Sequence[str] | None, seed: int, steps: Mapping[str, type[Step]] | None = None
) -> list[Scenario]:
    """Those that are chosen, or else all in a suite's folder. `steps` are its own kinds. Raises WorkloadError."""
    kinds, taken = {**STEPS, **(steps or {})}, set[str]()
    names = [choice for choice in chosen or () if not is_path(choice)]
    scenarios: dict[str, Scenario] = {}
    if names or not chosen:
        all_of_them = [read_scenario(path, seed, kinds, taken) for path in files_in(folder)]
        scenarios = {one.name: replace(one, built_in=True) for one in _named(all_of_them, names, folder.parent.name)}
    paths = (path for choice in chosen or () if is_path(choice) for path in files_in(Path(choice)))
    for path in dict.fromkeys(paths):
        scenario = read_scenario(path, seed, kinds, taken)
        if scenarios.setdefault(scenario.name, scenario) is not scenario:
            raise WorkloadError(f"{path}: another scenario of this run is named {scenario.name}. Rename one.")
    return list(scenarios.values())


def read_scenario(path: Path, seed: int, kinds: Mapping[str, type[Step]], taken: set[str]) -> Scenario:
    """What our own format refuses is a warning in another's."""
    document, name = Document(path), as_label(path.stem)
    if "steps" not in document.content and "timeline" in document.content:
        scenario = engram.read(document, name)
    elif "steps" not in document.content and "sessions" in document.content:
        scenario = memorystackbench.read(document)
    else:
        scenario = own_format.read(document, name, Values(seed, name, taken), kinds)
    remarks = (document.remark(document.find(step, key) or step, why) for step, key, why in objections(scenario))
    faults = list(dict.fromkeys(remarks))
    if faults and scenario.format == "memcurve":
        raise WorkloadError("\n".join(faults))
    # Warnings go into the manifest, which needs no folder of this machine.
    return replace(
        scenario, warnings=[path.name + one.removeprefix(str(path)) for one in (*scenario.warnings, *faults)]
    )


def _named(scenarios: Sequence[Scenario], names: Sequence[str], suite: str) -> Iterator[Scenario]:
    known = list(dict.fromkeys([*(one.category for one in scenarios), *(one.name for one in scenarios)]))
    for name in names:
        if name not in known:
            raise WorkloadError(
                f"The {suite} suite has no scenario or category {name}; a folder of yours is written ./{name}. "
                + suggestion(name, known)
            )
    return (one for one in scenarios if not names or one.name in names or one.category in names)

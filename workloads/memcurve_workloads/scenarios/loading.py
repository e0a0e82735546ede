"""Reading the scenarios that a plan names, each in its format, and refusing checks that would tell nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import regex

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios import engram, memorystackbench, own_format
from memcurve_workloads.scenarios.fields import FLAGS, Document, suggestion
from memcurve_workloads.scenarios.foreign import as_label
from memcurve_workloads.scenarios.model import Cue, Demand, Scenario, Values
from memcurve_workloads.scenarios.names import files_in, is_path
from memcurve_workloads.scenarios.steps import STEPS, Ask, Clear, Step
from memcurve_workloads.yaml_file import Place

_Fault = tuple[Place, str, str]
"""A step, the key in it, and the cause with its remedy."""
_ANY_TEXT = "Nothing here is of 1 use, to anyone."
_SEARCH_S = 1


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
    remarks = (document.remark(document.find(step, key) or step, why) for step, key, why in _pointless_checks(scenario))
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


def _pointless_checks(scenario: Scenario) -> Iterator[_Fault]:
    if not any(cue.demands or (isinstance(cue.step, Ask) and cue.step.relevant) for cue in scenario.cues):
        yield (), "", "the scenario has no check, so it cannot fail. Add a step such as `ask` with `expect`."
    said, seen_on_disk = list[str](), set[str]()
    cleared, shown = set[str](), set[tuple[str, str, Sequence[str]]]()
    for cue in scenario.cues:
        said += (utterance.text for utterance in cue.utterances)
        if isinstance(cue.step, Clear):
            cleared.add(cue.agent)
        # A cleared agent has nothing left that must be there, so an earlier must for the same text stands in.
        if not (cue.agent in cleared and all((cue.agent, one.on, one.terms) in shown for one in cue.demands)):
            yield from _unpaired(cue)
        shown.update((cue.agent, one.on, one.terms) for one in cue.demands if one.rule == "holds" and not one.top)
        for demand in cue.demands:
            if fault := _misplaced(demand, seen_on_disk) or _foregone(demand, cue, said):
                yield cue.place, demand.key, fault
        seen_on_disk.update(
            term for one in cue.demands if (one.on, one.rule) == ("disk", "holds") for term in one.terms
        )


def _unpaired(cue: Cue) -> Iterator[_Fault]:
    for surface in dict.fromkeys(demand.on for demand in cue.demands):
        own = [demand for demand in cue.demands if demand.on == surface]
        if all(demand.rule == "lacks" for demand in own):
            yield cue.place, own[0].key, "a memory that keeps nothing passes this must-not. Add a must beside it."


def _misplaced(demand: Demand, seen_on_disk: set[str]) -> str:
    if demand.top and demand.on != "hits":
        return "only hits have an order. Remove `top`."
    if demand.origins and (demand.on == "answer" or (demand.fields and demand.on != "memory")):
        return "hits can be traced by event, and listed memories also by source, session and time. Move or remove it."
    if (demand.on, demand.rule) == ("disk", "lacks") and demand.terms[0] not in seen_on_disk:
        return "this cannot fail where files are compressed. Add an earlier `disk` step that must include the text."
    return ""


def _foregone(demand: Demand, cue: Cue, said: Sequence[str]) -> str:
    """Why its result is known beforehand."""
    if not demand.terms or demand.rule in ("task", "some_record"):
        return ""
    shown = " or ".join(repr(term) for term in demand.terms)
    if demand.rule == "lacks":
        if _occurs(demand, ["", _ANY_TEXT], in_all=True):
            return f"any text has {shown}, so this cannot pass. Narrow it."
        if not (demand.invented or demand.on == "answer" or _occurs(demand, said)):
            return f"no earlier turn has {shown}, so this cannot fail. Plant it, or write must_not_invent."
        return ""
    if demand.matching == "pattern" and (_occurs(demand, [""]) or _occurs(demand, [_ANY_TEXT, "x y"], in_all=True)):
        return f"any text has {shown}, so this cannot fail. Narrow it."
    if isinstance(cue.step, Ask) and demand.on == "hits" and _occurs(demand, [cue.step.ask]):
        return f"the question has {shown}, so an echo of it cannot fail. Expect something else, or reword it."
    if isinstance(cue.step, Step) and cue.step.awaits_own_note and _occurs(demand, said[:-1]):
        return f"an earlier turn has {shown}, so it can be found before this note is. Give the note a value of its own."
    if demand.on != "answer" and demand.matching not in ("phrase", "loose") and not _occurs(demand, said):
        return f"no earlier turn has {shown}, so evidence cannot pass this. Plant it, or expect it of the `answer`."
    return ""


def _occurs(demand: Demand, texts: Sequence[str], *, in_all: bool = False) -> bool:
    patterns = demand.terms if demand.matching == "pattern" else [_plain(term, demand) for term in demand.terms]
    compiled = [regex.compile(pattern, FLAGS) for pattern in patterns]
    try:
        return (all if in_all else any)(any(one.search(text, timeout=_SEARCH_S) for one in compiled) for text in texts)
    except TimeoutError:
        return True


def _plain(term: str, demand: Demand) -> str:
    spaced = r"\s+".join(map(regex.escape, term.split()))
    return spaced if demand.matching == "substring" else rf"(?<![^\W_]){spaced}(?![^\W_])"

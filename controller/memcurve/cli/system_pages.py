"""What `memcurve systems` prints."""

import textwrap
from collections.abc import Iterator, Mapping

from memcurve.plans.prerequisites import here
from memcurve.terminal import plain_console
from memcurve_adapters.manifest import Parameter, SystemManifest, packaged_systems
from memcurve_analysis.controls import CONTROLS
from memcurve_analysis.formatting import printable

_WIDEST = 120
_LABEL_WIDTH = 16


def print_systems() -> None:
    console = plain_console()
    for name, system in packaged_systems().items():
        needs = "".join(f"; needs {model}" for model in system.models)
        needs += "".join(f"; needs {need.backend}" for need in system.needs if not (need.when or need.given))
        console.print(f"{name}  (verified: {system.verified}{needs})", style="bold")
        lines = [f"{system.summary} {system.caveat}".rstrip(), f"here: {here(system)}"]
        lines += [f"capabilities: {_capabilities(system)}"]
        lines += [f"variants: {', '.join(system.variants)}"] if system.variants else []
        lines += [f"fault: {system.fault}"] if system.fault else []
        console.print("\n".join(f"  {line}" for line in lines))
        if system.params:
            settings = (f"  {key}={_default(one)}  {one.help}" for key, one in system.params.items())
            console.print("\n".join(settings), style="dim")
    for control, meaning in CONTROLS.items():
        console.print(f"{control}  (played by the lab)", style="bold")
        console.print(f"  {meaning}")
    console.print("\n`memcurve systems NAME` tells all about one.")


def print_system(use: str) -> None:
    """A packaged one by its name, or the one in a folder."""
    from memcurve.plans.candidates import find_system  # Slow to import, and the list does without it.

    console = plain_console()
    if meaning := {str(name): meaning for name, meaning in CONTROLS.items()}.get(use):
        console.print(f"{use}\n{meaning}")
        return
    system, width = find_system(use), max(min(console.width, _WIDEST), 3 * _LABEL_WIDTH)
    hanging = " " * (_LABEL_WIDTH + 4)
    wrapper = textwrap.TextWrapper(width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)
    console.print(system.name, style="bold")
    for label, told in _facts(system):
        for text in filter(None, [told] if isinstance(told, str) else told):
            wrapper.initial_indent = f"  {label:{_LABEL_WIDTH}}"
            console.print(wrapper.fill(printable(text)))
            label = ""


def _facts(system: SystemManifest) -> Iterator[tuple[str, str | list[str]]]:
    yield "summary", system.summary
    yield "caveat", system.caveat
    yield "modes off", system.off_under(system.settings({}))
    yield "here", here(system)
    yield "verified", system.verified
    yield "fault", system.fault
    yield "capabilities", _capabilities(system)
    yield "side by side", system.concurrency or ("serial" if system.capabilities is not None else "not listed")
    for key, value in system.product or ():
        yield key.replace("_", " "), _pairs(value, ": ") if isinstance(value, Mapping) else value
    yield "models", ", ".join(system.models)
    yield "event time", system.event_time or ""
    yield "family", system.family or ""
    yield "keys", ", ".join(system.key_env)
    yield "programs", ", ".join(system.programs).replace("|", " or ")
    conditions = [(need.backend, [*_pairs(need.when, "="), *need.given]) for need in system.needs]
    yield "back ends", [f"{backend}, with {', '.join(when)}" if when else backend for backend, when in conditions]
    yield "environment", _pairs(system.environment, "=")
    yield "parameters", [f"{key}={_default(one)} ({_allowed(one)})  {one.help}" for key, one in system.params.items()]
    for name, values in system.variants.items():
        chosen = ", ".join(_pairs({key: value for key, value in values.items() if key in system.params}, "="))
        yield "variant", f"{name} ({chosen})  {values.get('summary', '')}"
    yield "folder", str(system.folder)


def _capabilities(system: SystemManifest) -> str:
    return "not listed" if system.capabilities is None else ", ".join(system.capabilities) or "none"


def _default(parameter: Parameter) -> str:
    local = "" if parameter.local_default is None else f" (locally {parameter.local_default})"
    return f"{parameter.default}{local}"


def _allowed(parameter: Parameter) -> str:
    if parameter.choices:
        return " or ".join(map(str, parameter.choices))
    bounds = {"from": parameter.min, "up to": parameter.max}
    return " ".join([parameter.type, *(f"{word} {bound:.15g}" for word, bound in bounds.items() if bound is not None)])


def _pairs(values: Mapping[str, object], between: str) -> list[str]:
    return [f"{key}{between}{value}" for key, value in values.items()]

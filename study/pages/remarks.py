"""Written remarks, whose figures are filled in from the measurements."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from jinja2 import Environment, StrictUndefined, TemplateError
from pydantic import TypeAdapter

from memcurve.errors import InputError, suggest
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL
from memcurve_analysis.quantities import Count
from study.layout import Strict, Study, read_yaml
from study.pages.results import Parts, each_series, figure

_COUNT: TypeAdapter[int] = TypeAdapter(Count)
_FILLED_IN = re.compile(r"\{\{.*?\}\}|`.*?`|\]\(.*?\)", re.DOTALL)
_TYPED_FIGURE = re.compile(r"\d\.\d+|\d[\d,]*\s*(?:%|(?:[kMGT]i?B|B|bytes|ms|s|seconds|times|tokens)\b)")


class Remark(Strict):
    """An cell of remarks.yaml."""

    section: str
    parts: list[str]
    """It is shown once all of these are measured."""
    text: str
    holds: str = "true"
    """What its words claim. New measurements that contradict it stop the build."""


@dataclass(frozen=True, slots=True)
class Figure:
    """A value that prints with its unit. Two can be subtracted, divided and compared."""

    value: float
    unit: str = ""

    def __str__(self) -> str:
        return format_value(self.value, self.unit)

    def __float__(self) -> float:
        return self.value

    def __sub__(self, other: "Figure") -> "Figure":
        return replace(self, value=self.value - other.value)

    def __truediv__(self, other: "Figure | float") -> "Figure":
        return Figure(self.value / float(other), "" if isinstance(other, Figure) else self.unit)

    def __lt__(self, other: "Figure | float") -> bool:
        return self.value < float(other)

    def __gt__(self, other: "Figure | float") -> bool:
        return self.value > float(other)


def remarks_by_section(study: Study, parts: Parts, sections: Collection[str]) -> dict[str, list[str]]:
    """As Markdown."""
    path = study.folder / "remarks.yaml"
    shown: dict[str, list[str]] = defaultdict(list)
    for number, remark in enumerate(read_yaml(path, list[Remark]), 1):
        try:
            study.choose(remark.parts)
            if remark.section not in sections:
                raise InputError(f"there is no section {remark.section!r}. {suggest(remark.section, sections)}")
            if typed := _TYPED_FIGURE.search(_FILLED_IN.sub("", remark.text)):
                raise InputError(f"{typed[0]!r} is typed by hand. Write it as {{{{ figure(SYSTEM, METRIC) }}}}.")
            if set(remark.parts) <= parts.keys():
                shown[remark.section].append(_filled(remark, parts))
        except (InputError, TemplateError, ValueError, TypeError, ZeroDivisionError) as error:
            raise InputError(f"{path}, remark {number}: {error}") from None
    return shown


def _filled(remark: Remark, parts: Parts) -> str:
    def look_up(system: str, metric: str, slice: str = ALL, **sizes: str | int) -> Figure:
        counts = {name: _COUNT.validate_python(size) for name, size in sizes.items()}
        own = each_series({name: parts[name] for name in remark.parts})
        readings = (figure(part, one, metric, slice, **counts) for part, one in own if one.system == system)
        found = [Figure(one.value, one.unit) for one in readings if one and one.value is not None]
        if len(found) != 1:
            raise InputError(f"its parts have {len(found)} values of {metric} for {system}, not one. Correct it.")
        return found[0]

    environment = Environment(undefined=StrictUndefined)
    if not environment.compile_expression(remark.holds, undefined_to_none=False)(figure=look_up):
        raise InputError(f"the measurements contradict it: {remark.holds.strip()} is false. Rewrite it.")
    return " ".join(environment.from_string(remark.text).render(figure=look_up).split())

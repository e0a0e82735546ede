"""Which scores a run of scenarios has, taken from the catalogue, and which of them belong together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from memcurve_analysis.figures.scenarios import LEVELS
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_report.grids import Column
from memcurve_report.view import RunView

FAMILY = "scenarios"
_OF_ANSWERS, _IMPORTED = "answer_", "imported"


@dataclass(frozen=True, slots=True)
class Layout:
    """What the catalogue cannot say of a suite. Metrics are named without `answer_`."""

    headlines: tuple[str, ...] = ()
    """Those that are drawn, and whose tables stand first and open. With none, all are."""
    tables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By title, the metrics without slices that share one. The others share a last."""


LAYOUTS = {"safety": Layout(("scenario_pass_rate", "deletion_pass_rate"))}
_WORDS = {"way=call": "by a call to forget", "way=words": "when asked in words"}
_ORDER = LEVELS
"""Values of slices that are not to be sorted by name."""


@dataclass(frozen=True, slots=True, order=True)
class Basis:
    """Scores that differ in this never share a table or a chart."""

    imported: str = ""
    """The format of the scenarios' files."""
    of_answers: bool = False

    @property
    def words(self) -> str:
        on = "on the reader's answers" if self.of_answers else "on evidence"
        return f"{on}, imported from {self.imported}" if self.imported else on


@dataclass(frozen=True, slots=True)
class Scores:
    """The columns of one table."""

    title: str
    lead: str
    columns: list[Column]
    drawn: list[Column]
    """Those of a headline."""


def score_tables(view: RunView) -> dict[Basis, list[Scores]]:
    layout = LAYOUTS.get(view.suite, Layout())
    found: dict[Basis, dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for metric, slice in _scores(view):
        pairs, plain = split_pairs(slice), metric.removeprefix(_OF_ANSWERS)
        basis = Basis(pairs.pop(_IMPORTED, ""), plain != metric)
        if pairs:
            (key, value), *others = pairs.items()
            rest = (_WORDS.get(f"{name}={text}", f"{name} {text}") for name, text in others)
            table, title = ", ".join([f"{spoken(plain)} by {key}", *rest]), value.replace("_", " ")
        else:
            table = next((name for name, members in layout.tables.items() if plain in members), "Scores")
            title = spoken(plain)
        found[basis][table].append(Column(title, metric, slice, heat=True))
    return {
        basis: sorted((_table(view, layout, *table) for table in found[basis].items()), key=lambda one: not one.drawn)
        for basis in sorted(found)
    }


def spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _scores(view: RunView) -> Iterator[tuple[str, str]]:
    for name in (name for name, metric in view.metrics.items() if metric.family == FAMILY):
        slices = dict.fromkeys(slice for stage in view.stages for slice in view.slices(name, stage))
        # A stage that was cut short gives its reason under `all` for every metric, even one that has no such figure.
        whole = (row for stage in view.stages for series in view.series for row in view.rows(name, series, stage))
        if all(row.outcome in ("error", "timeout", "stopped") for row in whole):
            slices.pop(ALL, None)
        yield from ((name, slice) for slice in sorted(slices, key=_place))


def _place(slice: str) -> int:
    return next((_ORDER.index(value) for value in split_pairs(slice).values() if value in _ORDER), len(_ORDER))


def _table(view: RunView, layout: Layout, title: str, columns: list[Column]) -> Scores:
    meanings = {one.metric: (one.title, view.metrics[one.metric].meaning) for one in columns}
    lead = " ".join(meaning if len(meanings) == 1 else f"{name}: {meaning}" for name, meaning in meanings.values())
    drawn = [one for one in columns if not layout.headlines or one.metric.removeprefix(_OF_ANSWERS) in layout.headlines]
    return Scores(title, lead, columns, drawn)

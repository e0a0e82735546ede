"""The tables and curves of any suite of scenarios."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from zlib import crc32

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Column, Section, Table, fill, filled
from memcurve_suites.coding.metrics import OF_AGENT, OF_READER, SCORES
from memcurve_suites.common.scenarios.figures import LEVELS
from memcurve_suites.knowledge.metrics import COMPOSITE, MANAGEMENT, TIERS

_COSTS = {
    "evidence_tokens_p50": "Evidence tokens, p50",
    "probe_ms_p50": "Probe, p50",
    "disk_bytes": "Disk",
    "ram_bytes": "RAM",
}
_FAMILY, _IMPORTED = "scenarios", "imported"


@dataclass(frozen=True, slots=True)
class Layout:
    """What the catalogue cannot say of a suite. Metrics are named without `answer_`."""

    headlines: tuple[str, ...] = ()
    """Those that are drawn, and whose tables stand first and open. With none, all are."""
    tables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By title, the metrics without slices that share one. The others share a last."""


_PASSED = "scenario_pass_rate"
_TIERS = {"Overall": (COMPOSITE.name, *(tier.score.name for tier in TIERS))} | {
    tier.title: tuple(measure.name for measure in tier.measures) for tier in TIERS
}
LAYOUTS = {
    "safety": Layout((_PASSED, "deletion_pass_rate")),
    "knowledge": Layout(
        (_PASSED, *chain(*_TIERS.values())),
        _TIERS | {MANAGEMENT.title: (*_TIERS[MANAGEMENT.title], "tokens_per_correct_answer")},
    ),
    "coding": Layout(
        (_PASSED, *SCORES),
        {
            "Overall": tuple(name for name in SCORES if not name.endswith("_no_wait")),
            "Without waiting": ("coding_score_no_wait", "coding_accuracy_no_wait", "findable_share"),
        },
    ),
}
_WORDS = {"way=call": "by a call to forget", "way=words": "when asked in words"}
_ORDER = LEVELS
"""Values of slices that are not to be sorted by name."""


@dataclass(frozen=True, slots=True, order=True)
class Basis:
    """Scores that differ in this never share a table or a chart."""

    imported: str = ""
    """The format of the scenarios' files."""
    prefix: str = ""
    """Of the names of its metrics. Empty for checks on evidence."""

    @property
    def words(self) -> str:
        on = {"": "on evidence", OF_READER: "on the reader's answers", OF_AGENT: "on the agent's answers"}[self.prefix]
        return f"{on}, imported from {self.imported}" if self.imported else on


@dataclass(frozen=True, slots=True)
class Scores:
    """The columns of one table."""

    title: str
    lead: str
    columns: list[Column]
    drawn: list[Column]
    """Those of a headline."""


def score_sections(results: Results) -> Iterator[Section]:
    """One for each basis."""
    for basis, groups in score_tables(results).items():
        tables = []
        for scores in groups:
            name, lead = _name(f"{scores.title} {basis.words}"), f"{scores.lead} {_warning(results, basis)}".strip()
            table = Table(name, f"{scores.title}, {basis.words}", lead, [], folded=not scores.drawn)
            tables.append(fill(results, table, scores.columns, results.stages))
        yield from filled(_name(f"scores {basis.words}"), f"Scores {basis.words}", tables)


def cost_table(results: Results) -> Table:
    """All that the suite measures and that is no score."""
    scores = score_metrics(results)
    metrics = [name for name, metric in results.metrics.items() if name not in scores and metric.family != "ledger"]
    columns = [Column(_COSTS.get(name) or spoken(name), name) for name in metrics]
    lead = "Taken while the scenarios were played. The scaling suite measures cost with more care."
    return fill(results, Table("costs", "What it cost", lead, []), columns, results.stages)


def score_topics(results: Results) -> Iterator[Topic]:
    """None for a single background, of which the tables say all."""
    for basis, groups in score_tables(results).items() if len(results.stages) > 1 else ():
        for scores in (scores for scores in groups if scores.drawn):
            title = f"{scores.title}, {basis.words}"
            charts = tuple(_chart(results, basis, scores, column) for column in scores.drawn)
            yield Topic(_name(f"curves {title}"), title, "Against the size of the background history.", charts)


def _chart(results: Results, basis: Basis, scores: Scores, column: Column) -> Chart:
    caption = f"{results.metrics[column.metric].meaning} {_warning(results, basis)}".strip()
    key = _name(column.metric if column.slice == ALL else f"{column.metric} {column.slice}")
    return Chart(
        column.metric,
        column.title[:1].upper() + column.title[1:],
        f"{scores.title}, {basis.words}. {caption}",
        slice=column.slice,
        key=key,
    )


def _warning(results: Results, basis: Basis) -> str:
    said = (
        basis.prefix and reader_words(results.manifest),
        basis.imported and "Imported scenarios are in no ranking.",
    )
    return " ".join(str(part) for part in said if part)


def _name(text: str) -> str:
    """For a file. Users name their own categories, so what cannot stand in one is told apart by a hash."""
    words = re.sub(r"[^a-z0-9]+", "_", text.replace("'s ", "s ").lower())
    plain = len(text) <= 100 and re.fullmatch(r"[A-Za-z][a-z0-9_,;=' ]*", text)
    return words if plain else f"{words[:80]}_{crc32(text.encode(errors='replace')):08x}"


def score_tables(results: Results) -> dict[Basis, list[Scores]]:
    layout, prefix = _layout(results), answer_prefix(results)
    found: dict[Basis, dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for metric, slice in _scores(results):
        pairs, plain = split_pairs(slice), _plain(metric, prefix)
        basis = Basis(pairs.pop(_IMPORTED, ""), "" if plain == metric else prefix)
        if pairs:
            (key, value), *others = pairs.items()
            rest = (_WORDS.get(f"{name}={text}", f"{name} {text}") for name, text in others)
            table, title = ", ".join([f"{spoken(plain)} by {key}", *rest]), value.replace("_", " ")
        else:
            table = next(
                (name for name, members in layout.tables.items() if plain in members),
                "Other scores" if layout.tables else "Scores",
            )
            title = spoken(plain)
        found[basis][table].append(Column(title, metric, slice, heat=True))
    return {
        basis: sorted(
            (_table(results, layout, *table) for table in found[basis].items()), key=lambda one: not one.drawn
        )
        for basis in sorted(found)
    }


def answer_prefix(results: Results) -> str:
    """Answers are a reader's, unless a model drove the memory."""
    return OF_AGENT if results.options.get("coding", {}).get("agent") else OF_READER


def score_metrics(results: Results) -> list[str]:
    """Those of the family, and any other that the layout sets among them."""
    placed, prefix = set(chain(*_layout(results).tables.values())), answer_prefix(results)
    return [
        name for name, metric in results.metrics.items() if metric.family == _FAMILY or _plain(name, prefix) in placed
    ]


def spoken(name: str) -> str:
    words = name.removeprefix("coding_").replace("_", " ").capitalize()
    return words.replace(" ndcg", " nDCG").replace(" no wait", ", no wait").replace(" ms p", ", p")


def _layout(results: Results) -> Layout:
    return LAYOUTS.get(results.suite, Layout())


def _plain(metric: str, prefix: str) -> str:
    return metric.removeprefix(prefix).removeprefix(OF_READER)


def _scores(results: Results) -> Iterator[tuple[str, str]]:
    for name in score_metrics(results):
        slices = dict.fromkeys(slice for stage in results.stages for slice in results.slices(name, stage))
        # A stage that was cut short gives its reason under `all` for every metric, even one that has no such figure.
        whole = (
            row for stage in results.stages for series in results.series for row in results.rows(name, series, stage)
        )
        if all(row.outcome in ("error", "timeout", "stopped") for row in whole):
            slices.pop(ALL, None)
        yield from ((name, slice) for slice in sorted(slices, key=_place))


def _place(slice: str) -> int:
    return next((_ORDER.index(value) for value in split_pairs(slice).values() if value in _ORDER), len(_ORDER))


def _table(results: Results, layout: Layout, title: str, columns: list[Column]) -> Scores:
    prefix, lead = answer_prefix(results), results.metrics[columns[0].metric].meaning
    if len({one.metric for one in columns}) > 1:
        # The title says once that they are on answers.
        twins = (results.metrics.get(_plain(one.metric, prefix)) or results.metrics[one.metric] for one in columns)
        lead = " ".join(f"{one.title}: {twin.meaning}" for one, twin in zip(columns, twins, strict=True))
    drawn = [one for one in columns if not layout.headlines or _plain(one.metric, prefix) in layout.headlines]
    return Scores(title, lead, columns, drawn)

"""Which classes of question each system answers, why it missed others, and what an approximate index gives up."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from memcurve_analysis import gates
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL, join_pairs, split_pairs
from memcurve_analysis.results import Results, Series, Stage, natural
from memcurve_analysis.samples import FIRST_KINDS
from memcurve_analysis.tables import NOTHING, TONES, Table, TableCell, sample_size, span

_PURE_SIMILARITY = "file-vector"
"""An exact scan by cosine, with no keywords, filter or index: what it misses, the embeddings miss."""
_TEXT_ONLY = TableCell("text only", tone="quiet")
_FIRST, _RANK, _OVERLAP = "miss_first_share", "miss_rank_share", "exact_overlap"
_AGES = ("oldest", "uniform", "newest")
_BREAKDOWNS = {("class",): "Class", ("age",): "Age of the target", ("class", "age"): "Class and age"}


def class_tables(results: Results) -> Iterator[Table]:
    """At the last stage that all systems with any recall reached, so that like is held against like."""
    scored = [[at for at in results.stages if _has(results, results.recall, series, at)] for series in results.series]
    shared = [stage for stage in results.stages if all(stage in stages for stages in scored if stages)]
    if not shared or not any(scored):
        return
    stage = shared[-1]
    classes = {
        pairs["class"]: name
        for name in results.slices(results.recall, stage)
        if set(pairs := split_pairs(name)) == {"class"}
    }
    if classes:
        yield _heat_map(results, stage, classes)
        yield _similarity(results, stage, classes)
    yield _structure(results, stage)


def _heat_map(results: Results, stage: Stage, classes: dict[str, str]) -> Table:
    lead = f"Recall@{results.k} at {stage.label}, the last stage that all reached. Darker is more found."
    if results.slices("filter_sent_share", stage):
        lead += (
            " Where questions carry a filter, a system gets it if it declares the capability, or else the text only."
        )
    table = Table("classes", "Class by system", lead, list(classes))
    for series in results.series:
        entries = []
        for name in classes.values():
            readings = results.readings(results.recall, series, stage, name)
            entry, sent = table.figure(readings, heat=True), _filter_use(results, series, stage, name)
            entries.append(
                entry if sent is NOTHING else replace(entry, detail=f"{entry.detail}, {sent.text}".lstrip(", "))
            )
        table.add(series, *entries)
    sizes = {
        title: max(one.n for series in results.series for one in results.readings(results.recall, series, stage, name))
        for title, name in classes.items()
    }
    table.columns = [f"{title} (n={size:,})" for title, size in sizes.items()]
    return table


def _similarity(results: Results, stage: Stage, classes: dict[str, str]) -> Table:
    lead = (
        f"{_PURE_SIMILARITY} ranks every event by its embedding and by nothing else. At {stage.label}, it answers a "
        f"class if the whole 95% interval of its recall@{results.k} is at or over {gates.RECALL_FLOOR} and chance "
        f"finds under {gates.MOST_CHANCE}; it does not if the whole interval is under {gates.RECALL_FLOOR}. This "
        "holds for the run's embedding model. The best of several systems is flattered by luck."
    )
    columns = ["Class", "Answers it", f"Recall@{results.k}", "Best other system"]
    table = Table("similarity", "What similarity alone can answer", lead, columns)
    pure = {entry["name"] for entry in results.manifest.plan.get("systems", []) if entry.get("use") == _PURE_SIMILARITY}
    for series in (series for series in results.series if series.system in pure):
        for title, name in classes.items():
            readings = results.readings(results.recall, series, stage, name)
            recall = results.value(results.recall, series, stage, name)
            found = gates.stays_useful(recall, readings[0].interval, results.chance(stage, name))
            answer = TableCell(found.answer, found.reason, TONES[found.answer])
            table.add(
                series, TableCell(title), answer, table.figure(readings, n=True), _best(results, stage, name, pure)
            )
    return table


def _best(results: Results, stage: Stage, name: str, but: set[str]) -> TableCell:
    recalls = {
        series: recall
        for series in results.series
        if series.system not in but
        and not series.control
        and (recall := results.value(results.recall, series, stage, name))
    }
    if not recalls:
        return NOTHING
    top = max(recalls.values())
    best, *tied = (series for series, recall in recalls.items() if recall == top)
    interval = span(results.readings(results.recall, best, stage, name)[0])
    who = best.label + (f" and {len(tied)} more" if tied else "")
    return TableCell(format_value(top, "share"), ", ".join(filter(None, (interval, who))), value=top)


def _structure(results: Results, stage: Stage) -> Table:
    lead = (
        f"At {stage.label}. Some questions carry a time filter or a count that follows from their own words. A system "
        "that does not declare the capability gets the text only. Exact count is the share of counts that equal the "
        "number that the question asks for. Exact event count holds them against the events that state the gold, "
        "restatements included, which is what a count of matching events can know."
    )
    table = Table("structure", "Filters and counts", lead, ["Filter", "Count", "Exact count", "Exact event count"])
    for series in results.series:
        given = _filter_use(results, series, stage, "all")
        counts = [results.rows(metric, series, stage) for metric in ("count_accuracy", "event_count_accuracy")]
        if given is NOTHING and not any(counts):
            continue
        counted = any(row.value is not None for rows in counts for row in rows)
        accuracies = [
            table.figure(results.readings(rows[0].metric, series, stage), n=True) if rows and counted else NOTHING
            for rows in counts
        ]
        table.add(
            series, given, TableCell("with count") if counted else _TEXT_ONLY if any(counts) else NOTHING, *accuracies
        )
    return table


def _filter_use(results: Results, series: Series, stage: Stage, name: str) -> TableCell:
    shares = [row.value for row in results.rows("filter_sent_share", series, stage, name) if row.value is not None]
    if not shares:
        return NOTHING
    return TableCell("with filter") if any(shares) else _TEXT_ONLY


def _has(results: Results, metric: str, series: Series, stage: Stage) -> bool:
    return any(row.value is not None for row in results.rows(metric, series, stage))


def miss_tables(results: Results) -> Iterator[Table]:
    yield _ranks(results)
    yield _firsts(results)


def index_tables(results: Results) -> Iterator[Table]:
    exact = results.manifest.plan.get("options", {}).get("exact_system")
    lead = (
        f"The share of the first {results.k} hits of {exact} that a system returned too, on questions without a "
        "filter. For an approximate index such as HNSW over the same embeddings, this is its recall against exact "
        "search. For any other design it is only agreement."
    )
    overlap = Table("exact_overlap", "Recall against exact search", lead, [stage.label for stage in results.stages])
    for series in results.series:
        if any(results.rows(_OVERLAP, series, stage) for stage in results.stages):
            overlap.add(
                series, *(overlap.figure(results.readings(_OVERLAP, series, at), n=True) for at in results.stages)
            )
    yield overlap
    lead = (
        "For systems that take a filter: queries under a time window that admits 1% of the history and at least "
        f"{results.k} matching events. An index that searches first and filters afterwards comes back short. Lower is "
        "better."
    )
    narrow = Table(
        "narrow_filter", "Under a narrow filter", lead, ["At", f"Fewer than {results.k} hits", "A hit outside it"]
    )
    for series, stage in product(results.series, results.stages):
        if any(row.outcome != "unsupported" for row in results.rows("filter_short_share", series, stage)):
            shares = (results.readings(metric, series, stage) for metric in ("filter_short_share", "filter_leak_share"))
            narrow.add(series, TableCell(stage.label), *(narrow.figure(readings, n=True) for readings in shares))
    yield narrow


def _ranks(results: Results) -> Table:
    lead = (
        "Missed questions were asked again for more hits. These are the shares of them by the best rank of a missed "
        f"fact. A rank within the first {results.k} means that the system ranks otherwise when it is asked for more."
    )
    places = _last_with(results, _RANK)
    bands = {name for _, stage in places for name in results.slices(_RANK, stage) if "rank" in split_pairs(name)}
    # "beyond" has no number, and so sorts last.
    ordered = sorted(bands, key=natural)
    columns = ["At", "Misses asked again", *(split_pairs(name)["rank"] for name in ordered), "Median rank"]
    table = Table("miss_ranks", "Where the gold sat", lead, columns)
    for series, stage in places:
        median = table.figure(results.readings("miss_rank_p50", series, stage))
        table.add(series, *_shares(results, table, _RANK, series, stage, ordered), median)
    return table


def _firsts(results: Results) -> Table:
    places = _last_with(results, _FIRST)
    kinds = {
        kind: meaning
        for kind, meaning in FIRST_KINDS.items()
        if any(row.value for place in places for row in results.rows(_FIRST, *place, join_pairs({"first": kind})))
    }
    meanings = " ".join(f"{kind.capitalize()}: {meaning}." for kind, meaning in kinds.items())
    lead = f"The shares of a system's misses by the first hit that was not gold. {meanings}"
    table = Table("miss_firsts", "What came first", lead, ["At", "Misses", *kinds])
    for series, stage in places:
        table.add(
            series, *_shares(results, table, _FIRST, series, stage, [join_pairs({"first": kind}) for kind in kinds])
        )
    return table


def _last_with(results: Results, metric: str) -> list[tuple[Series, Stage]]:
    """Each series that has a metric in any slice, and the last stage at which it does."""
    last = {
        series: stage
        for series in results.series
        for stage in results.stages
        for name in results.slices(metric, stage)
        if any(row.value is not None for row in results.rows(metric, series, stage, name))
    }
    return list(last.items())


def _shares(
    results: Results, table: Table, metric: str, series: Series, stage: Stage, names: list[str]
) -> list[TableCell]:
    """The stage, the n and the shares. A remark that all of them carry is marked once, on the n."""
    cells = {
        name: results.readings(metric, series, stage, name)
        for name in names
        if results.rows(metric, series, stage, name)
    }
    readings = [reading for cell in cells.values() for reading in cell]
    marks = table.mark(*(remark for reading in readings for remark in reading.remarks))
    shares = (table.figure(cells[name], heat=True, remarks=False) if name in cells else NOTHING for name in names)
    return [TableCell(stage.label), TableCell(sample_size(readings) + marks), *shares]


def breakdown_tables(results: Results, stage: Stage) -> Iterator[Table]:
    """Recall by class, by age, and by both, as far as the questions have them."""
    overall = {"Overall": (results.recall, ALL)}
    for keys, title in _BREAKDOWNS.items():
        if found := dict(_breakdown(results, stage, keys)):
            columns, overall = overall | found, {}
            name, named = f"{'_'.join(keys)}_{stage.per_agent}", f"{title}, at {stage.label}"
            table = Table(name, named, "", list(columns), folded=True, picture=False, across=title)
            rows = [
                (series, [results.readings(metric, series, stage, slice) for metric, slice in columns.values()])
                for series in results.series
            ]
            shaded = [place for place, (metric, _) in enumerate(columns.values()) if metric == results.recall]
            yield table.add_figures(rows, shaded)


def _breakdown(results: Results, stage: Stage, keys: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each column's title, metric and slice."""
    # Unanswerable questions have no recall, and would otherwise vanish from the table.
    for metric, aside in ((results.recall, ""), ("false_retrieval_rate", " (false retrieval rate: lower is better)")):
        slices = {name: pairs for name in results.slices(metric, stage) if set(pairs := split_pairs(name)) == set(keys)}
        for name, pairs in sorted(slices.items(), key=lambda item: _slice_order(item[1])):
            yield ", ".join(pairs[key] for key in keys) + aside, (metric, name)


def _slice_order(pairs: dict[str, str]) -> tuple[list[tuple[str, float]], int]:
    age = pairs.get("age")
    return natural(pairs.get("class", "")), _AGES.index(age) if age in _AGES else len(_AGES)

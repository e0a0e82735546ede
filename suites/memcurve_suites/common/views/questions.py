"""Each question that a system was asked, with its gold, its hits and a reader's answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from memcurve_analysis.authors import AuthorsScoring, authors_of
from memcurve_analysis.cases import Basis, Case, Cases, Part, Quote, Verdict
from memcurve_analysis.formatting import counted
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.ranking import answer_in_context, best_fact_ranks, fact_ranks, is_untraced, ranked_ids
from memcurve_analysis.reading.figures import question_scores, said
from memcurve_analysis.reading.samples import AnswerSample
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.samples import FIRST_KINDS, MissSample, QuerySample, ReturnedHit
from memcurve_analysis.tables import Tone

COVERAGE = Basis("Answer coverage", "answer_in_context", "Found", "Missed")
ACCURACY = Basis("Answer accuracy", "answer_accuracy", "Right", "Wrong")
_MOST_HITS = 20
"""Beyond these, only those that matter are quoted."""


@dataclass(frozen=True, slots=True)
class Asked:
    """A question, and all that a run knows of it."""

    query: QuerySample
    ranks: list[int | None]
    """Of each fact."""
    traceable: bool
    """Whether its hits can be told from gold."""
    inquiry: MissSample | None
    answers: Sequence[AnswerSample]


Judges = dict[Basis, Callable[[Asked], Verdict | None]]


def question_cases(results: Results, first: Judges | None = None) -> Cases:
    """`first` are a suite's own ways of scoring them, in place of those on answers."""
    judges = (first or {}) | {Basis(results.recall.capitalize(), results.recall, "Found", "Missed"): _recall}
    # Looking for an answer is slow, so it is done only where recall cannot speak for every system.
    valued = (row for row in results.measurements if row.value is not None)
    recalled = {(row.system, row.params) for row in valued if row.metric == results.recall}
    if not first and any((one.system, one.params) not in recalled for one in results.series if not one.control):
        coverage: Judges = {COVERAGE: _coverage}
        judges = judges | coverage if recalled else coverage | judges
    if not first and results.manifest.reader:
        judges[ACCURACY] = partial(accuracy, authors_of(results.manifest.workload.kind), {})
    judges[Basis("False retrieval", "false_retrieval_rate", "Abstained", "Got hits")] = _abstention
    kinds = ["query", *["answer"] * bool(results.manifest.reader)]
    return Cases("question", "class", list(judges), kinds, partial(_cases, results, list(judges.values())))


def _cases(results: Results, judges: Sequence[Callable[[Asked], Verdict | None]]) -> Iterator[Case]:
    stages = {(stage.per_agent, stage.agents): stage for stage in results.stages}
    misses = results.samples("miss")
    inquiries = {(cell, one.stage, one.question): one for cell, one in misses if isinstance(one, MissSample)}
    answers = defaultdict[tuple[int, int, int], list[AnswerSample]](list)
    for cell, answer in results.samples("answer"):
        if isinstance(answer, AnswerSample):
            answers[cell, answer.stage, answer.place].append(answer)
    asked, slice_of = Counter[tuple[int, int]](), cache(lambda name: join_pairs({"class": name}))
    for cell, query in results.samples("query"):
        if not isinstance(query, QuerySample) or query.purpose not in ("measured", "panel"):
            continue
        measured, group = query.purpose == "measured", query.question_class or "no class"
        # By place and not by id, which `no_text` numbers anew in each file.
        place = cell, query.stage, asked[cell, query.stage] if measured else -1
        asked[cell, query.stage] += measured
        stage = stages.get((query.stage, query.population)) or Stage(query.stage, None)
        ranks = fact_ranks(query.gold, query.hits, query.k)
        traceable = None not in ranks or _is_traceable(results, cell, stage, query, ranks)
        one = Asked(query, ranks, traceable, inquiries.get(place), answers.get(place, ()))
        yield Case(
            query.question_id,
            query.question or query.question_id,
            group,
            slice_of(group),
            cell,
            stage,
            [judge(one) for judge in judges],
            # A page keeps thousands of cases, and as JSON a sample takes a fifth of the memory.
            partial(_parts, query.model_dump_json().encode(), ranks, traceable, one.inquiry, one.answers),
            "nowhere" if not measured else "everywhere" if query.headline else "in its group",
        )


def _is_traceable(results: Results, cell: int, stage: Stage, query: QuerySample, ranks: list[int | None]) -> bool:
    """Hits without ids may well hold the gold. They are a miss only where recall counted them as one."""
    at_best = best_fact_ranks(query.gold, query.hits, query.k) if any(hit.traced for hit in query.hits) else ranks
    if at_best.count(None) < ranks.count(None):
        return False
    if query.outcome != "ok" or any(hit.event_ids for hit in query.hits):
        return True
    series = results.series_by_cell[cell]
    if not query.hits and not series.played:
        return True
    return any(row.value is not None for row in results.rows(results.recall, series, stage))


def _recall(asked: Asked) -> Verdict | None:
    query, facts = asked.query, len(asked.ranks)
    if not facts:
        return Verdict("unscored", "no evidence is known") if query.answerable else None
    if query.outcome != "ok":
        return Verdict("error", query.outcome)
    if not asked.traceable:
        return Verdict("unscored", "cannot be traced")
    found = facts - asked.ranks.count(None)
    if found < facts:
        return Verdict("partly", f"found {found} of {facts}") if found else Verdict("failed", "missed")
    return Verdict("passed", f"rank {asked.ranks[0]}" if facts == 1 else f"found all {facts}")


def covered(query: QuerySample, found: bool | None) -> Verdict | None:
    """Whether the answer stands in what came back."""
    if found is None:
        return None
    if query.outcome != "ok":
        return Verdict("error", query.outcome)
    return Verdict("passed", "has the answer") if found else Verdict("failed", "lacks the answer")


def _coverage(asked: Asked) -> Verdict | None:
    return covered(asked.query, answer_in_context(asked.query)) if asked.query.answerable else None


def _abstention(asked: Asked) -> Verdict | None:
    query = asked.query
    if query.answerable:
        return None
    if query.outcome != "ok":
        return Verdict("error", query.outcome)
    return Verdict("failed", "should abstain") if query.hits or query.whole else Verdict("passed", "abstained")


def accuracy(authors: AuthorsScoring, group: dict[str, int], asked: Asked) -> Verdict | None:
    """Of the reader's pass of that `group`."""
    if not (answer := next((one for one in asked.answers if one.group == group), None)):
        return None
    right, outcome = question_scores(answer, authors).get("answer_accuracy"), answer.outcome.replace("_", " ")
    if right is None:
        return Verdict("unscored", outcome if answer.unread else "no answer is known")
    if right:
        return Verdict("passed", "right")
    return Verdict("failed", "wrong" if answer.outcome == "answered" else outcome)


def _parts(
    query: bytes, ranks: list[int | None], traceable: bool, inquiry: MissSample | None, answers: Sequence[AnswerSample]
) -> Iterator[Part]:
    asked = Asked(QuerySample.model_validate_json(query), ranks, traceable, inquiry, answers)
    yield Part("Needed", list(_needed(asked)))
    yield Part("Came back", list(_came_back(asked)))
    if quotes := list(_answers(asked)):
        yield Part("Answered", quotes)


def _needed(asked: Asked) -> Iterator[Quote]:
    query, again = asked.query, asked.inquiry and asked.inquiry.deeper
    deeper = iter(again.ranks if again and again.outcome == "ok" else ())
    for place, (fact, rank) in enumerate(zip(query.gold, asked.ranks, strict=True), 1):
        text = fact.text or f"Fact {place}"
        if rank:
            yield Quote(text, f"rank {rank}", "yes")
        elif again and (lower := next(deeper, -1)) != -1:
            where = f"at rank {lower} of" if lower else "not in the first"
            yield Quote(text, "missed", "no", detail=f"Asked again for more hits: {where} {again.depth}.")
        else:
            yield Quote(text, "missed", "no") if asked.traceable else Quote(text, "unknown")
    if not query.gold:
        yield _remark("No evidence is known." if query.answerable else "Nothing: the history does not answer this.")
    if query.answer_parts:
        yield Quote("; ".join(query.answer_parts), "answer")


def _came_back(asked: Asked) -> Iterator[Quote]:
    query, spent, skipped = asked.query, 0, 0
    if query.whole:
        yield _remark(f"The whole history, of {counted(query.whole.tokens, 'token', 'tokens')}.")
    elif query.outcome != "ok" or not query.hits:
        yield _remark("No hits." if query.outcome == "ok" else f"The query failed: {query.note}")
    gold, ids = {one for fact in query.gold for one in fact.event_ids}, ranked_ids(query.hits, query.k)
    for count, hit in enumerate(query.hits, 1):
        first = spent + 1
        # A hit that claims several events spends several ranks.
        spent = len(ranked_ids(query.hits[:count], query.k)) if len(hit.event_ids) > 1 else min(first, query.k)
        label = str(first) if spent == first else "past k" if spent < first else f"{first}\N{EN DASH}{spent}"
        tone: Tone = ""
        detail = ""
        if hit.owner == "other":
            tone, detail = "no", "Another agent's."
        elif not gold.isdisjoint(ids[first - 1 : spent]):
            new = any(rank and first <= rank <= spent for rank in asked.ranks)
            tone, detail = ("yes", "") if new else ("", "A fact that an earlier rank had found.")
        elif hit.traced and is_untraced(hit):
            detail = "It could not be traced to an event."
        if count <= _MOST_HITS or tone:
            yield Quote(_text(hit), label, tone, "", detail)
        else:
            skipped += 1
    if skipped:
        yield _remark(f"And {counted(skipped, 'lower hit', 'lower hits')}.")
    for one in query.packed:
        yield _remark(f"In a budget of {one.budget:,}: {counted(one.passages, 'passage', 'passages')}.")
    if asked.inquiry and query.hits:
        yield _remark(f"First, apart from gold: {FIRST_KINDS[asked.inquiry.first]}.")


def _text(hit: ReturnedHit) -> str:
    return f"({hit.left_out.tokens:,} tokens)" if hit.left_out and not hit.left_out.blank else hit.text or "(no text)"


def _answers(asked: Asked) -> Iterator[Quote]:
    if asked.query.answer:
        yield Quote(asked.query.answer, source="the system")
    for one in asked.answers:
        detail = "".join(f"With a {name} of {value:,}." for name, value in one.group.items())
        yield Quote(said(one) or f"({one.outcome.replace('_', ' ')})", source="reader", detail=detail)


def _remark(text: str) -> Quote:
    return Quote(text, tone="quiet")


def agent_cases(results: Results) -> Cases:
    """Whether another agent's events came back, before all else."""
    return question_cases(results, {Basis("Leaks", "", "Kept apart", "Leaked"): _leak})


def _leak(asked: Asked) -> Verdict:
    if asked.query.outcome != "ok":
        return Verdict("error", asked.query.outcome)
    if leaked := sum(hit.owner == "other" for hit in asked.query.hits):
        return Verdict("failed", f"{leaked} leaked")
    known = all(hit.owner for hit in asked.query.hits)
    return Verdict("passed", "none leaked") if known else Verdict("unscored", "cannot be traced")

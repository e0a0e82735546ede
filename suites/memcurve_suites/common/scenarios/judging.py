"""From a step's evidence to its verdicts: the one path for a run and for `verify`. Case never matters in a term."""

import re
from collections.abc import Mapping, Sequence

import regex

from memcurve_analysis.matching.phrases import mentions, places
from memcurve_analysis.matching.refusals import is_refusal
from memcurve_analysis.matching.words import Word, normalised, words
from memcurve_analysis.tokens import count_tokens, first_tokens
from memcurve_suites.common.scenarios.samples import NOTES, CheckSample, Matching, Record, ReplySample, Verdict

_SEARCH_S = 2
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "is", "of", "on", "the", "to", "was", "with"))
_CODE = regex.compile(r"\d{4}")

Ruling = tuple[Verdict, str]


def has(text: str, term: str, matching: Matching, *, forbidden: bool = False) -> bool:
    """A `forbidden` term also counts as a piece of a longer code. Raises TimeoutError for a pattern that runs away."""
    if matching == "pattern":
        return bool(regex.search(term, text, regex.IGNORECASE | regex.DOTALL, timeout=_SEARCH_S))
    if matching == "substring":
        return _has_substring(text, term, forbidden)
    if matching == "words":
        return bool(mentions(text, words(term, symbols=True), symbols=True, whole=not forbidden))
    wanted, found = _stems(term), _stems(text)
    if not wanted:
        return term in text
    if matching == "phrase":
        return any(places(found, wanted))
    telling = [word for word in wanted if word.text not in _SMALL_WORDS] or wanted
    return all(any(places(found, [word], whole=False)) for word in telling)


def _has_substring(text: str, term: str, forbidden: bool) -> bool:
    """It may be a piece of a word, and never of a number: 25 does not have 5."""
    wanted = words(term)
    numbers = [word for word in wanted if word.value is not None]
    if normalised(term).casefold() not in normalised(text).casefold():
        return bool(numbers and mentions(text, wanted, whole=not forbidden))
    if forbidden and _CODE.search(term):
        return True
    return all(mentions(text, [number], whole=False) for number in numbers if not number.text.isalpha())


def _stems(text: str) -> list[Word]:
    """Its words without a plural's s, so that "24 hours" is in "24-hour"."""
    return [word._replace(text=word.text.removesuffix("s")) if len(word.text) > 3 else word for word in words(text)]


def judge(checks: Sequence[CheckSample], records: Sequence[Record], earlier: Mapping[int, CheckSample]) -> None:
    """Gives their verdicts to one step's checks on one surface. `earlier` has the scenario's others by place."""
    for check in checks:
        _rule_on(check, records)
    pair(checks, earlier)


def judge_reply(checks: Sequence[CheckSample], reply: ReplySample, earlier: Mapping[int, CheckSample]) -> None:
    """Where a check expects a refusal, one in any words will do."""
    refused = reply.outcome == "abstained" or is_refusal(reply.answer)
    for check in checks:
        _rule_on(check, [Record(text=reply.answer)])
        if refused and check.rule == "holds" and _expects_a_refusal(check):
            check.verdict, check.note = "passed", ""
    pair(checks, earlier)


def pair(checks: Sequence[CheckSample], earlier: Mapping[int, CheckSample]) -> None:
    """An absence shows nothing where what should be there is absent too, or where it was never there."""
    musts = [check for check in checks if check.rule == "holds"] or [c for c in checks if c.rule != "lacks"]
    for check in checks:
        if check.rule == "lacks" and check.paired and check.verdict == "passed":
            witnesses = [(must, "unpaired") for must in musts]
            witnesses += [(earlier[check.control], "never shown")] if check.control else []
            witnesses += [(earlier[check.spared], "not spared")] if check.spared else []
            for witness, why in witnesses:
                if witness.verdict != "passed":
                    check.verdict = witness.verdict
                    check.note = NOTES[why] if witness.verdict == "failed" else witness.note
                    break


def first_tokens_of(hits: Sequence[Record], room: int | None) -> Sequence[Record]:
    """As much of them, in their order, as fits in so many tokens."""
    if room is None:
        return hits
    kept: list[Record] = []
    for hit in hits:
        if (tokens := count_tokens(hit.text)) > room:
            return [*kept, hit.model_copy(update={"text": first_tokens(hit.text, room)})] if room else kept
        kept.append(hit)
        room -= tokens
    return kept


def _rule_on(check: CheckSample, records: Sequence[Record]) -> None:
    try:
        check.verdict, check.note = _on_its_own(check, records)
    except TimeoutError:
        check.verdict, check.note = "error", NOTES["runaway"]


def _expects_a_refusal(check: CheckSample) -> bool:
    terms = check.terms
    if check.matching == "pattern":
        terms = [re.sub(r"\\[bs]|[^\w' ]", " ", one.replace("'?", "'")) for term in terms for one in term.split("|")]
    return any(map(is_refusal, terms))


def _on_its_own(check: CheckSample, records: Sequence[Record]) -> Ruling:
    if check.unsaid:
        return "not_measurable", NOTES["unsaid"]
    records = first_tokens_of(records[: check.top], check.within)
    if check.rule not in ("holds", "lacks"):
        return _of_records(check, records)
    # What is kept as superseded or quarantined is not given as true, but it has not been erased.
    live = [record.text for record in records if check.erased_by or record.status in (None, "current")]
    texts = ["\n".join(live)] if check.matching == "pattern" else live
    forbidden = check.rule == "lacks"
    found = any(has(text, term, check.matching, forbidden=forbidden) for text in texts for term in check.terms)
    if check.rule == "holds":
        return ("passed", "") if found else ("failed", NOTES["absent"])
    return ("failed", NOTES["present"]) if found else ("passed", "")


def _of_records(check: CheckSample, records: Sequence[Record]) -> Ruling:
    if any(name not in Record.model_fields for name in check.fields):
        return "unsupported", NOTES["no field"]
    holding = [record for record in records if all(has(record.text, term, check.matching) for term in check.terms)]
    if not holding:
        return "failed", NOTES["no record"]
    if check.rule == "cites":
        if any(set(check.origins).isdisjoint(record.event_ids) for record in holding):
            return "failed", NOTES["uncited"]
        stray = any(set(record.event_ids) - set(check.permitted) for record in holding)
        return ("failed", NOTES["miscited"]) if stray else ("passed", "")
    if any(all(_field(record, name) is None for record in records) for name in check.fields):
        return "unsupported", NOTES["no field"]
    right = [
        all(_field(record, name) in values if values else _field(record, name) for name, values in check.fields.items())
        for record in holding
    ]
    return ("passed", "") if (all if check.rule == "every_record" else any)(right) else ("failed", NOTES["wrong field"])


def _field(record: Record, name: str) -> object:
    return getattr(record, name) or ("current" if name == "status" else None)

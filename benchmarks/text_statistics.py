"""The statistics of real text that the synthetic world is fitted to. No memory system takes part.

python -m benchmarks.text_statistics synthetic 1000 10000 100000
python -m benchmarks.text_statistics locomo10.json 35 350
python -m benchmarks.text_statistics longmemeval_s.json 10000 100000 --pool
"""

import re
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from math import log
from pathlib import Path
from statistics import fmean, geometric_mean, linear_regression, quantiles
from tempfile import TemporaryDirectory

from memcurve_workloads.model import Question, Workload
from memcurve_workloads.opening import open_workload
from memcurve_workloads.synthetic import SyntheticWorld

_WORD = re.compile(r"[^\W_]+")
_FUNCTION_WORDS = frozenset(
    _WORD.findall("""
    a about after all an and any are as at be been before but by can could did do does for from had has have he her his
    how i if in is it its many me much my not of on or our s she so than that the their them there they this to was we
    were what when where which while who why will with would you your""")
)
_RANKS = range(10, 501)


class Corpus:
    """The words of one history so far, and the events that hold those of the questions."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._sought = {word for question in questions for word in _content_words(question.text)}
        self.counts = Counter[str]()
        self.holders = defaultdict[str, set[int]](set)

    def add(self, position: int, text: str) -> None:
        words = _WORD.findall(text.lower())
        self.counts.update(words)
        for word in self._sought.intersection(words):
            self.holders[word].add(position)

    def frequencies(self) -> list[int]:
        """Falling, and without numbers and codes."""
        return [count for word, count in self.counts.most_common() if word.isalpha()]


def _content_words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - _FUNCTION_WORDS


def statistics(workload: Workload, sizes: Sequence[int], count: int | None = None) -> Iterator[dict[str, float]]:
    """For each size, with the first size's questions."""
    questions = [question for question in workload.questions(sizes[0], count) if question.gold and question.headline]
    lengths = workload.lengths or [sizes[-1]]
    corpora = [Corpus([one for one in questions if one.history == history]) for history in range(len(lengths))]
    for start, stop in zip([0, *sizes], sizes, strict=False):
        for history, (corpus, length) in enumerate(zip(corpora, lengths, strict=True)):
            for position, event in enumerate(workload.events(history, min(start, length), min(stop, length)), start):
                corpus.add(position, event.text)
        yield {"events": stop, **_of_words(corpora), **_of_questions(corpora, questions)}


def _of_words(corpora: Sequence[Corpus]) -> dict[str, float]:
    def slope(counts: Sequence[int]) -> float:
        ranks = [rank for rank in _RANKS if rank <= len(counts)]
        return linear_regression([log(rank) for rank in ranks], [log(counts[rank - 1]) for rank in ranks]).slope

    frequencies = [corpus.frequencies() for corpus in corpora]
    return {
        "distinct words": fmean(map(len, frequencies)),
        "share of them used once": fmean(counts.count(1) / len(counts) for counts in frequencies),
        "Zipf slope": fmean(map(slope, frequencies)),
    }


def _of_questions(corpora: Sequence[Corpus], questions: Sequence[Question]) -> dict[str, float]:
    """Over gold events. A look-alike is another event with every content word that gold shares with the question."""
    shares, rarest, alike = [], [], []
    for question in questions:
        words, holders = _content_words(question.text), corpora[question.history].holders
        gold = {position for fact in question.gold for position in fact.positions}
        for fact in question.gold:
            shared = sorted((holders[word] for word in words if fact.positions[0] in holders[word]), key=len)
            shares.append(len(shared) / max(len(words), 1))
            if shared:
                rarest.append(len(shared[0]))
                alike.append(len(set.intersection(*shared) - gold))
    return {
        "share of a question's words in its gold": fmean(shares),
        "events with the rarest of those, geometric mean": geometric_mean(rarest),
        "gold and its look-alikes, geometric mean": geometric_mean([1 + count for count in alike]),
        **{f"look-alikes, quartile {n}": value for n, value in enumerate(quantiles(alike), 1)},
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("workload", help="`synthetic`, or a data set's file")
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--pool", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        workload: Workload = SyntheticWorld(0)
        if given.workload != "synthetic":
            workload = open_workload(Path(given.workload), None, Path(scratch), pool=given.pool)
        with closing(workload):
            rows = list(statistics(workload, given.sizes))
    for name in rows[0]:
        print(f"{name:50}", *(f"{row[name]:12,.2f}" for row in rows))


if __name__ == "__main__":
    main()

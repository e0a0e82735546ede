"""The suites' answers to the nine questions, gathered."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memcurve_analysis.findings.model import Answer, Finding
from memcurve_analysis.formatting import listed
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.results import Results, Series
from memcurve_analysis.suites import find_suite, suite_names
from memcurve_report.styles import Style, assign_styles


@dataclass(frozen=True, slots=True)
class Findings:
    """All that some runs say."""

    answers: list[Answer]
    """The nine, in order."""
    frontier: Answer
    styles: dict[Series, Style]

    @property
    def every(self) -> list[Answer]:
        """The nine, and then the frontier, which has no number."""
        return [*self.answers, self.frontier]

    @property
    def found(self) -> list[Finding]:
        return [finding for answer in self.every for finding in answer.findings]


def answer_questions(measured: Iterable[tuple[Manifest, Sequence[Measurement]]]) -> Findings:
    """From runs of any suites. Their order makes no difference."""
    return findings_of(Results(manifest, rows) for manifest, rows in measured)


def findings_of(results: Iterable[Results]) -> Findings:
    runs = sorted(results, key=lambda run: run.manifest.run)
    answers = (answer for suite in suite_names() for answer in find_suite(suite).views.answers(runs))
    *numbered, frontier = sorted(answers, key=lambda answer: (answer.number is None, answer.number))
    return Findings(numbered, frontier, assign_styles(series for run in runs for series in run.series))


def unanswered(findings: Findings) -> list[tuple[str, str]]:
    """A line for each reason, with its command."""
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, answer in enumerate(findings.every, 1):
        if not answer.findings:
            alike[answer.why_not, answer.command].append(number)
    return [
        (f"Not answered: {_which(numbers, len(findings.answers))}. {reason}", remedy)
        for (reason, remedy), numbers in alike.items()
    ]


def _which(numbers: Sequence[int], questions: int) -> str:
    spans: list[list[int]] = []
    for number in (number for number in numbers if number <= questions):
        if spans and spans[-1][-1] == number - 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    parts = [text for span in spans for text in ([f"{span[0]} to {span[-1]}"] if len(span) > 2 else map(str, span))]
    if parts:
        parts[0] = f"{'questions' if sum(map(len, spans)) > 1 else 'question'} {parts[0]}"
    return listed([*parts, *(["the frontier"] if numbers[-1] > questions else [])])

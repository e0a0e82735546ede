"""What can be said of curves that follow no law that the fit can name: how far their readings moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from memcurve_analysis.formatting import format_count
from memcurve_analysis.results import Reading
from memcurve_report.findings.entrants import amount, direction
from memcurve_report.findings.words import figure, listed, named

_RISES, _FALLS, _STAYS = "rises twofold or more", "falls by half or more", "moves less than twofold"
_STANDING = {None: ", with no interval to judge that by", 0: ", which is within the noise"}


@dataclass(frozen=True, slots=True)
class Move:
    """The two ends of one system's curve."""

    first: Reading
    last: Reading

    @property
    def label(self) -> str:
        return self.first.series.label

    @property
    def factor(self) -> float:
        """The larger end over the smaller."""
        low, high = sorted((amount(self.first), amount(self.last)))
        return 1 if low == high else high / low if low > 0 else inf

    @property
    def kind(self) -> str:
        return _STAYS if self.factor < 2 else _RISES if amount(self.last) > amount(self.first) else _FALLS

    @property
    def shown(self) -> int | None:
        """The direction that the intervals bear out."""
        return direction(self.first, self.last)

    @property
    def words(self) -> str:
        return (
            f"from {figure(self.first)} at {self.first.stage.label} to {figure(self.last)} at "
            f"{format_count(self.last.stage.events or 0)}{_STANDING.get(self.shown, '')}"
        )


def as_read(subject: str, moves: Sequence[Move]) -> Iterator[str]:
    """Clauses. The readings come first, as they are what answers the question."""
    widest, *others = moves = sorted(moves, key=lambda move: -move.factor)
    if not others:
        yield f"as read for {widest.label}, {subject} goes {widest.words}"
        yield "the fit cannot tell its law"
        return
    kinds = {kind: [move.label for move in moves if move.kind == kind] for kind in (_RISES, _FALLS, _STAYS)}
    groups = [f"{kind} for {named(labels)}" for kind, labels in kinds.items() if labels]
    yield f"as read over the sizes that each reached, {subject} {', and '.join(groups)}"
    if widest.kind != _STAYS:
        yield f"that of {widest.label} moves most, {widest.words}"
    beyond = [
        f"a {noun} is beyond the intervals for {named(labels)}"
        for sign, noun in ((1, "rise"), (-1, "fall"))
        if (labels := [move.label for move in moves if move.shown == sign])
    ]
    yield "the fit cannot tell their laws" + (f", though {listed(beyond)}" if beyond else "")

"""From what was seen to what was lost. A miss alone proves nothing, as retrieval may fail on what is held."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from memcurve_suites.durability.samples import Baseline, ConcurrentWrites, Crash, Sighting, numbers_in


@dataclass(slots=True)
class Losses:
    """Acknowledged events, by their numbers."""

    kept: set[int] = field(default_factory=set)
    lost: set[int] = field(default_factory=set)
    missed: set[int] = field(default_factory=set)
    """At any time, lost or not."""
    suspected: set[int] = field(default_factory=set)
    """Missed, and found in the control, by a method that also misses events when nothing has happened."""
    trials_with_loss: int = 0

    @property
    def checked(self) -> int:
        return len(self.kept | self.lost)

    def add(self, acknowledged: set[int], found: Sighting, control: Sighting | None, trusted: set[int]) -> None:
        """`trusted` are the events that would surely have been seen, if the system had kept them."""
        missing = numbers_in(found.missing) & acknowledged
        findable = missing & seen_in(control) if control else set()
        self.kept |= seen_in(found) & acknowledged
        self.missed |= missing
        self.lost |= findable & trusted
        self.suspected |= findable - trusted
        self.trials_with_loss += bool(findable & trusted)


def seen_in(sighting: Sighting) -> set[int]:
    return numbers_in(sighting.sought) - numbers_in(sighting.missing)


def undisturbed(baseline: Baseline, crashes: Iterable[Crash]) -> list[Sighting]:
    """What the system shows when there has been no kill."""
    return [baseline.found, *(crash.control for crash in crashes if crash.control)]


def crash_losses(baseline: Baseline, crashes: Sequence[Crash]) -> Losses:
    never_misses = not any(sighting.missing for sighting in undisturbed(baseline, crashes))
    losses = Losses(missed=numbers_in(baseline.found.missing))
    acknowledged, seen_before = set(range(baseline.stage)), seen_in(baseline.found)
    for crash in crashes:
        acknowledged |= numbers_in(crash.acknowledged)
        if crash.found:
            losses.add(acknowledged, crash.found, crash.control, acknowledged if never_misses else seen_before)
            seen_before |= seen_in(crash.found)
        if crash.control:
            seen_before = seen_in(crash.control)
    return losses


def concurrent_losses(baseline: Baseline, writes: ConcurrentWrites) -> Losses:
    losses, acknowledged = Losses(), numbers_in(writes.acknowledged)
    never_misses = not (baseline.found.missing or writes.control.missing)
    losses.add(acknowledged, writes.found, writes.control, acknowledged if never_misses else set())
    return losses

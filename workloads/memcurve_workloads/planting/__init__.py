"""What the lab adds to a real history: planted facts to ask about, and filler to lengthen it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from memcurve_workloads.model import Event, Question, Workload, WorkloadError
from memcurve_workloads.planting.filler import Filled
from memcurve_workloads.planting.planted import Facts, Planted
from memcurve_workloads.planting.wording import unused_vocabulary
from memcurve_workloads.pooling import RealFiller

GENERATOR_VERSION = 1
"""Raise it with any change to an event or a question: figures from two versions do not compare."""


class Mix(NamedTuple):
    """The events of all histories at a stage, by where they come from."""

    real: int
    planted: int
    filler: int


class Supplemented:
    """Each history is filled to `fill_to` events. Planted facts, if they have a share, replace the file's questions."""

    def __init__(
        self, real: Workload, *, seed: int, planted_share: float = 0, fill_to: int = 0, filler: RealFiller | None = None
    ) -> None:
        if real.lengths is None:
            raise WorkloadError(f"{real.provenance.name}: only a file can take planted facts or filler. Name one.")
        self._real = real
        self._real_lengths = self.lengths = real.lengths
        self._events = real.events
        self._planted: Planted | None = None
        name, details = real.provenance.name, dict(real.provenance.details)
        if fill_to > min(self.lengths):
            filled = Filled(real, self.lengths, seed, fill_to, filler)
            if filler:
                name += f" + filler from {filler.provenance.name}"
                shared = filler.is_shared([max(fill_to - own, 0) for own in self.lengths])
                details |= filler.provenance.credited("filler") | {"filler_shared": int(shared)}
            else:
                name += " + filler"
                details |= {"filler_seed": seed, "filler_version": GENERATOR_VERSION}
            self._events, self.lengths = filled.events, filled.lengths
        if planted_share:
            # After the filler, so that a long history has recent facts too.
            self._planted = Planted(self._events, self.lengths, self._facts(seed, planted_share, filler))
            self._events, self.lengths = self._planted.events, self._planted.lengths
            name += " + planted facts"
            details |= {"planted_seed": seed, "planted_version": GENERATOR_VERSION}
        self.provenance = replace(real.provenance, name=name, details=details)

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        return self._events(history, start, stop)

    def questions(self, stage: int, count: int | None) -> list[Question]:
        return (self._planted or self._real).questions(stage, count)

    def questions_again(self, first: int, stage: int, count: int | None) -> list[Question] | None:
        return (self._planted or self._real).questions_again(first, stage, count)

    def close(self) -> None:
        self._real.close()

    def mix(self, stage: int) -> Mix:
        real = planted = total = 0
        for history, (own, length) in enumerate(zip(self._real_lengths, self.lengths, strict=True)):
            stored = min(stage, length)
            added = self._planted.planted_before(history, stored) if self._planted else 0
            real, planted, total = real + min(own, stored - added), planted + added, total + stored
        return Mix(real, planted, total - real - planted)

    def _facts(self, seed: int, share: float, filler: RealFiller | None) -> Facts:
        histories = (self._real.events(history, 0, length) for history, length in enumerate(self._real_lengths))
        texts = chain((event.text for events in histories for event in events), filler.texts() if filler else ())
        facts = Facts(seed, share, unused_vocabulary(texts))
        if not facts.most:
            raise WorkloadError(
                f"{self._real.provenance.name}: its text has the very names that planted facts would use. "
                "Give questions with --questions, or set options.plant to false."
            )
        return facts

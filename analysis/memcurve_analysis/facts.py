"""What code may know of a figure beyond its value. A note says the same to people, and no code reads it."""

from dataclasses import dataclass, fields

LOWER_BOUND = "at the limit, so this is a lower bound"
"""Ends a note's remark on calls that were cut off."""

ERRORS = "some had an error"
UNSUPPORTED = "some are unsupported"
LEFT_OUT = "some were not measurable"
"""Flags of a share of checks. The first two count against it."""

REUSED = "histories are reused"
"""A flag of sizes that were measured with agents whose histories repeat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """The last columns of measurements.csv."""

    lower_bound: bool = False
    """The true value may be any higher."""
    noisy: bool = False
    """Other work disturbed the machine while it was measured."""
    scripted: bool = False
    """It rests on the scripted model, a stand-in."""
    missing_repeats: int = 0
    """In a row across repeats, how many gave no figure."""
    law: str = ""
    """In a `growth` row, the law that the curve follows. Empty where the fit cannot tell."""
    flags: tuple[str, ...] = ()
    """Facts of one family of metrics, such as `not linear`. Each is a few fixed words, with no `;`."""

    def columns(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"flags": ";".join(self.flags)}

    def __or__(self, other: "Facts") -> "Facts":
        """Those of a figure that rests on both."""
        if other == NO_FACTS:
            return self
        return Facts(
            lower_bound=self.lower_bound or other.lower_bound,
            noisy=self.noisy or other.noisy,
            scripted=self.scripted or other.scripted,
            missing_repeats=max(self.missing_repeats, other.missing_repeats),
            law=self.law or other.law,
            flags=tuple(sorted({*self.flags, *other.flags})),
        )


NO_FACTS = Facts()


def flagged(*flags: str) -> Facts:
    """Empty flags are left out."""
    return Facts(flags=tuple(sorted(set(filter(None, flags)))))


def split_flags(column: str) -> tuple[str, ...]:
    return tuple(filter(None, column.split(";")))

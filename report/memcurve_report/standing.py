"""What a reader must know of a system before trusting its figures."""

import json
from dataclasses import dataclass

from memcurve_analysis.results import CLIENT_ONLY, Results, Series
from memcurve_analysis.tables import NOTHING, Table, TableCell

_STAND_IN = "tested against a stand-in, never against the real system"
_PLAYED = "played by the lab"


@dataclass(frozen=True, slots=True)
class Standing:
    """Each field is empty where there is nothing to say, but for `verified`."""

    verified: str
    backends: str
    parts: str
    caveat: str

    @property
    def words(self) -> str:
        """Empty for a real system that stands alone and has no caveat."""
        verified = f"{CLIENT_ONLY}, {_STAND_IN}" if self.verified == CLIENT_ONLY else self.verified
        said = (
            "" if self.verified in ("real", _PLAYED) else f"Verified: {verified}.",
            self.backends and f"Back ends: {self.backends}.",
            self.parts and f"Fused from {self.parts}.",
            self.caveat,
        )
        return " ".join(filter(None, said))


def standing(results: Results, series: Series) -> Standing:
    cells = results.cells(series)
    # A cell learns its back ends' versions as it starts, and a resumed run may have had others.
    backends = dict.fromkeys(f"{name} ({version})" for cell in cells for name, version in cell.backends.items())
    parts = []
    for name, settings in cells[0].parts.items():
        pairs = ", ".join(f"{key}={plain(value)}" for key, value in settings.items())
        parts.append(f"{name} ({pairs})" if pairs else name)
    verified = _PLAYED if series.played else cells[0].verified or "not by the lab"
    return Standing(verified, ", ".join(backends), " + ".join(parts), cells[0].caveat)


def standing_lines(results: Results, series: list[Series]) -> list[tuple[Series, str]]:
    """For those of some series of which there is something to say."""
    return [(one, words) for one in series if (words := standing(results, one).words)]


def standing_table(results: Results) -> Table:
    """Without rows where there is nothing to say of any system."""
    lead = "How each was verified, what it ran on, and what must be read with its figures."
    table = Table("systems", "What the figures are of", lead, ["Verified", "Runs on", "Caveat"], prose=True)
    for series, _ in standing_lines(results, results.series):
        known = standing(results, series)
        stand_in = known.verified == CLIENT_ONLY
        stack = "; ".join(filter(None, (known.parts and f"fused from {known.parts}", known.backends)))
        table.add(
            series,
            TableCell(known.verified, _STAND_IN, "alarm") if stand_in else TableCell(known.verified),
            TableCell(stack) if stack else NOTHING,
            TableCell(known.caveat) if known.caveat else NOTHING,
        )
    return table


def plain(value: object) -> str:
    """A setting as a plan would write it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)

"""The colour and marker by which a series is known in every chart, and which series a crowded chart picks out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from memcurve_analysis.results import Series, series_order

# After Okabe and Ito, and Tol, but each with a contrast of at least 3:1 on both the light and the dark page.
_COLOURS = ("#1f78c8", "#d55e00", "#009670", "#c4609c", "#b38600", "#8468e0", "#2a9db5", "#a0674b")
# Paths from -1 to 1, as Vega takes them. The counts share no factor, so 56 series pass before a pair comes again.
_MARKERS = (
    "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0Z",
    "M-.85-.85H.85V.85H-.85Z",
    "M0-1.1L1.1.85H-1.1Z",
    "M0-1.2L1.2 0L0 1.2L-1.2 0Z",
    "M0 1.1L1.1-.85H-1.1Z",
    "M-.35-1.1H.35V-.35H1.1V.35H.35V1.1H-.35V.35H-1.1V-.35H-.35Z",
    "M1.1 0L-.85 1.1V-1.1Z",
)
GREY = "#868d97"
_CONTROL_DASHES = ((2, 3), (6, 3), (8, 3, 2, 3))
_ALL_UP_TO, _PICKED = 10, 6


@dataclass(frozen=True, slots=True)
class Style:
    """How one series looks."""

    key: str
    """Ties its curves to its rows and to its entry in a legend."""
    colour: str
    marker: str
    dashes: tuple[int, ...] = ()


Styles = Mapping[Series, Style]


def assign_styles(series: Iterable[Series], ranked: Sequence[Series] = ()) -> dict[Series, Style]:
    """By name, with the controls last and grey. Where there are too many to colour at once, `ranked` come first."""
    ordered = sorted(set(series), key=series_order)
    systems, controls = ([one for one in ordered if one.control == control] for control in (False, True))
    if len(systems) > _ALL_UP_TO:
        systems = list(dict.fromkeys([*(one for one in ranked if one in systems), *systems]))
    styles: dict[Series, Style] = {}
    for place, one in enumerate(systems):
        styles[one] = Style(f"s{len(styles)}", _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)])
    for place, one in enumerate(controls):
        styles[one] = Style(f"s{len(styles)}", GREY, _MARKERS[~place % len(_MARKERS)], _CONTROL_DASHES[place % 3])
    return styles


def picked(series: Iterable[Series], styles: Styles) -> list[Series]:
    """Those that a chart of these draws in colour until its reader chooses: all, or of many the first few."""
    present = set(series)
    systems, controls = ([one for one in styles if one in present and one.control == c] for c in (False, True))
    return [*(systems if len(systems) <= _ALL_UP_TO else systems[:_PICKED]), *controls]

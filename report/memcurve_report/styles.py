"""The colour, marker and dashes by which a series is known in every chart."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from memcurve_analysis.results import Series, series_order

# After Okabe and Ito, and Tol, but each with a contrast of at least 3:1 on white.
_COLOURS = ("#0072b2", "#d55e00", "#00876c", "#aa4499", "#a67c00", "#332288", "#882255", "#3d97c4",
            "#5c9a1b", "#1c2128", "#e0457b", "#6b4423", "#8a63e8")  # fmt: skip
# The lengths share no factor, so 91 series pass before a colour and a marker meet again.
_MARKERS = ("o", "s", "^", "D", "v", "p", ">")
_DASHES: tuple[tuple[float, ...], ...] = ((), (5, 1.5), (2.5, 1.5))
_CONTROL_COLOURS = ("#858b94", "#646a73")
_CONTROL_MARKERS = ("X", "P", "*", "d", "<", "h", "8")
_CONTROL_DASHES = ((1.8, 1.8), (5, 3), (), (6, 2, 1.5, 2))


@dataclass(frozen=True, slots=True)
class Style:
    """How one series looks. Sizes are in pixels."""

    colour: str
    marker: str
    dashes: tuple[float, ...]
    """In line widths."""
    width: float
    size: float
    key: str = ""
    """Ties its curves to its entry in a legend."""

    def outline(self) -> str:
        """The marker as the points of an SVG polygon about the origin, for legends outside a chart."""
        marker = MarkerStyle(self.marker)
        # Curves are flattened to a fixed tolerance, so a circle has to be large to stay round.
        corners = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(30))[0]
        return " ".join(f"{x * self.size / 30:.1f},{-y * self.size / 30:.1f}" for x, y in np.asarray(corners))


def assign_styles(series: Iterable[Series]) -> dict[Series, Style]:
    """A style for each series. Controls are thin and grey."""
    ordered = sorted(set(series), key=series_order)
    styles: dict[Series, Style] = {}
    for place, one in enumerate(one for one in ordered if not one.control):
        colour, marker = _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]
        size = 6.5 if marker in "sD" else 8
        styles[one] = Style(colour, marker, _DASHES[place % len(_DASHES)], 1.8, size, f"series{len(styles)}")
    for place, one in enumerate(one for one in ordered if one.control):
        colour, marker = _CONTROL_COLOURS[place % 2], _CONTROL_MARKERS[place % len(_CONTROL_MARKERS)]
        styles[one] = Style(colour, marker, _CONTROL_DASHES[place % 4], 1.1, 9, f"series{len(styles)}")
    return styles

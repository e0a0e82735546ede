"""The share of the acknowledged events that a system no longer holds."""

from collections.abc import Iterator

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.intervals import share_interval
from memcurve_analysis.samples import LossSample

GONE = "gone_share"
_BY_DESIGN = "it forgets by design"
_LEARNS = "asking changes its answers, so it is checked only once no question is left"


def figures(view: StageView) -> Iterator[Figure]:
    """Samples from before this was checked give none."""
    return map(_gone, view.of(LossSample))


def _gone(sample: LossSample) -> Figure:
    checked, design = sample.checked, _BY_DESIGN * sample.by_design
    if not checked:
        return absent(GONE, join_remarks(_LEARNS if sample.learns else "no event could be looked for", design))
    among = counted(checked, "checked event", "checked events")
    if sample.undecided:
        unfound = f"{sample.gone + sample.undecided:,} of {among} could not be found by their own text"
        return absent(GONE, join_remarks(f"{unfound}, but nothing tells gone from ranked low", design), n=checked)
    flags = [float(place < sample.gone) for place in range(checked)] if checked < sample.events else []
    interval = share_interval(flags, range(checked)) if flags else None
    note = design or f"it acknowledged and no longer holds {sample.gone:,} of {among}"
    return Figure(GONE, sample.gone / checked, n=checked, note=note if sample.gone else "", interval=interval)

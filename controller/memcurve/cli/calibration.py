"""What `memcurve calibrate` prints."""

from collections import Counter
from collections.abc import Sequence

from memcurve.calibration.checks import Calibrated
from memcurve.terminal import plain_console
from memcurve_analysis.formatting import printable

_STYLES = {"held": None, "off": "bold red", "not measurable": "yellow"}


def print_calibration(results: Sequence[Calibrated], left_out: int) -> None:
    console = plain_console()
    width = max(len(result.check.name) for result in results)

    def line(name: str, planted: str, measured: str, tolerance: str, verdict: str) -> str:
        return f"{name:{width}}{planted:>15}{measured:>15}{tolerance:>13}  {verdict}"

    console.print("\n" + line("", "planted", "measured", "within", "").rstrip(), style="bold")
    for result in results:
        check = result.check
        planted, measured = (_text(value, check.unit) for value in (check.planted, result.measured))
        tolerance = _text(check.tolerance, check.unit) if check.tolerance else "exact"
        verdict = "OFF" if result.verdict == "off" else result.verdict
        console.print(line(check.name, planted, measured, tolerance, verdict), style=_STYLES[result.verdict])
        if result.note:
            console.print(f"  {printable(result.note)}")
    counts = Counter(result.verdict for result in results)
    timings = f" {left_out} timings were left out." if left_out else ""
    console.print(f"\n{counts['held']} held, {counts['off']} off, {counts['not measurable']} not measurable.{timings}")
    if any(result.verdict == "off" and result.check.is_timing for result in results):
        console.print("Timings need a quiet machine. Stop other work, and calibrate again.")


def _text(value: float | str | None, unit: str) -> str:
    """With more digits than a report gives, as 1% must show."""
    if value is None or isinstance(value, str):
        return value or "-"
    if unit == "bytes":
        return f"{value:,.0f} B"
    return f"{value:.3f} {unit}" if unit in ("ms", "s") else f"{value:.4g}"

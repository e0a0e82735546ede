"""What `memcurve calibrate` prints."""

from collections import Counter
from collections.abc import Sequence

from memcurve.calibration.checks import Finding
from memcurve.terminal import plain_console, printable

_STYLES = {"held": None, "off": "bold red", "not measurable": "yellow"}


def print_findings(findings: Sequence[Finding], left_out: int) -> None:
    console = plain_console()
    width = max(len(finding.check.name) for finding in findings)

    def line(name: str, planted: str, measured: str, tolerance: str, verdict: str) -> str:
        return f"{name:{width}}{planted:>15}{measured:>15}{tolerance:>13}  {verdict}"

    console.print("\n" + line("", "planted", "measured", "within", "").rstrip(), style="bold")
    for finding in findings:
        check = finding.check
        planted, measured = (_text(value, check.unit) for value in (check.planted, finding.measured))
        tolerance = _text(check.tolerance, check.unit) if check.tolerance else "exact"
        verdict = "OFF" if finding.verdict == "off" else finding.verdict
        console.print(line(check.name, planted, measured, tolerance, verdict), style=_STYLES[finding.verdict])
        if finding.note:
            console.print(f"  {printable(finding.note)}")
    counts = Counter(finding.verdict for finding in findings)
    timings = f" {left_out} timings were left out." if left_out else ""
    console.print(f"\n{counts['held']} held, {counts['off']} off, {counts['not measurable']} not measurable.{timings}")
    if any(finding.verdict == "off" and finding.check.is_timing for finding in findings):
        console.print("Timings need a quiet machine. Stop other work, and calibrate again.")


def _text(value: float | str | None, unit: str) -> str:
    """With more digits than a report gives, as 1% must show."""
    if value is None or isinstance(value, str):
        return value or "-"
    if unit == "bytes":
        return f"{value:,.0f} B"
    return f"{value:.3f} {unit}" if unit in ("ms", "s") else f"{value:.4g}"

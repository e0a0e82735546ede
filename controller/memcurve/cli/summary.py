"""What is printed once a run has ended."""

from memcurve.running.run import RunResult
from memcurve.terminal import plain_console
from memcurve_analysis.results import Results
from memcurve_report import terminal
from memcurve_results.bundle import REPORT, Bundle
from memcurve_results.seal import SEAL, Seal


def print_summary(result: RunResult) -> None:
    manifest, console = result.manifest, plain_console()
    terminal.print_summary(
        Results(manifest, result.measurements, lambda kind: Bundle(result.out).samples(kind)), console, result.out
    )
    again = "" if manifest.state == "done" else ". Its lab can take it up with `memcurve resume`."
    console.print(f"Run {manifest.run}: {manifest.state}{again}")
    if (result.out / SEAL).exists():
        console.print(f"Merkle root: {Seal.read(result.out).root}", style="dim")
    console.print(f"Report: {result.out / REPORT}", style="bold")

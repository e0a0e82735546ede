"""What `memcurve check` prints. `print_systems` can be imported from here too."""

from collections import Counter
from collections.abc import Sequence

from memcurve.cli.system_pages import print_systems
from memcurve.terminal import plain_console, printable
from memcurve_contract.check.service import RuleResult

__all__ = ["print_findings", "print_systems"]

_STYLES = {"held": None, "broken": "bold red", "skipped": "dim"}


def print_findings(findings: Sequence[RuleResult]) -> None:
    console = plain_console()
    width = max(len(finding.rule) for finding in findings)
    for finding in findings:
        verdict = "BROKEN" if finding.verdict == "broken" else finding.verdict
        console.print(f"{verdict:8}{finding.rule:{width}}  {finding.statement}", style=_STYLES[finding.verdict])
        if finding.verdict != "held" and finding.detail:
            console.print(f"{'':{width + 10}}{printable(finding.detail)}")
    counts = Counter(finding.verdict for finding in findings)
    console.print(f"\n{counts['held']} rules held, {counts['broken']} broken, {counts['skipped']} skipped.")

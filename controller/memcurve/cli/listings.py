"""What `memcurve systems` and `memcurve check` print."""

from collections import Counter
from collections.abc import Sequence

from memcurve.cli.terminal import plain_console, printable
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.check import Finding

_STYLES = {"held": None, "broken": "bold red", "skipped": "dim"}


def print_systems() -> None:
    console = plain_console()
    for name, system in packaged_systems().items():
        needs = "".join(f"; needs {model}" for model in system.models)
        needs += "".join(f"; needs {need.backend}" for need in system.needs if not need.when)
        console.print(f"{name}  (verified: {system.verified}{needs})", style="bold")
        console.print(f"  {system.summary} {system.caveat}".rstrip())
        for key, parameter in system.params.items():
            local = "" if parameter.local_default is None else f" (locally {parameter.local_default})"
            console.print(f"  {key}={parameter.default}{local}  {parameter.help}", style="dim")


def print_findings(findings: Sequence[Finding]) -> None:
    console = plain_console()
    width = max(len(finding.rule) for finding in findings)
    for finding in findings:
        verdict = "BROKEN" if finding.verdict == "broken" else finding.verdict
        console.print(f"{verdict:8}{finding.rule:{width}}  {finding.statement}", style=_STYLES[finding.verdict])
        if finding.verdict != "held" and finding.detail:
            console.print(f"{'':{width + 10}}{printable(finding.detail)}")
    counts = Counter(finding.verdict for finding in findings)
    console.print(f"\n{counts['held']} rules held, {counts['broken']} broken, {counts['skipped']} skipped.")

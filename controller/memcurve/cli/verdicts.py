"""Verifying a bundle on the terminal."""

from pathlib import Path

import typer

from memcurve.bundles.verification import verify_bundle
from memcurve.cli.exits import FAILED
from memcurve.terminal import printable

_FAULTS_SHOWN = 20


def verify_or_exit(folder: Path, root: str | None) -> None:
    verdict = verify_bundle(folder, root)
    for mark, lines in (("ok", verdict.held), ("note", verdict.remarks), ("FAILED", verdict.faults[:_FAULTS_SHOWN])):
        for line in lines:
            # A bundle's text must not pass for a line of ours.
            print(f"{mark:<8}{printable(' '.join(line.splitlines()))}")
    if len(verdict.faults) > _FAULTS_SHOWN:
        print(f"FAILED  and {len(verdict.faults) - _FAULTS_SHOWN:,} more.")
    if verdict.faults:
        raise typer.Exit(FAILED)
    print(f"Verified. Merkle root: {verdict.root}")

"""The commands that look after systems, and after the lab itself."""

import os
import re
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.common import FAILED, data_set_names, explaining, packaged_names, system_names
from memcurve.errors import InputError, suggest

_NAME_OR_FOLDER = re.compile(r"[a-z][a-z0-9_-]*|[./~].*")


class _Launcher(StrEnum):
    LOCAL = "local"
    DOCKER = "docker"


_STYLES = {"ok": None, "note": "yellow", "broken": "bold red"}


def systems(
    name: Annotated[
        str | None, Argument(help="One system or ./FOLDER, to be told all about it.", autocompletion=system_names)
    ] = None,
) -> None:
    """List the packaged systems, and whether each can run here."""
    from memcurve.cli.system_pages import print_system, print_systems
    from memcurve_adapters.manifest import ManifestError

    with explaining(ManifestError):
        if name:
            print_system(name)
        else:
            print_systems()


def new(
    name: Annotated[Path, Argument(metavar="NAME", help="Of the system and its folder; a path will do.")],
) -> None:
    """Write a working system's folder, to put your own system's calls in."""
    from memcurve.new_system import write_system

    write_system(name)
    use = shlex.quote(str(name) if name.is_absolute() else f"./{name}")
    print(f"Wrote adapter.py and system.yaml in {name}. Put your system's calls in adapter.py, and try it with:")
    print(f"  memcurve check {use}\n  memcurve run --system {use} --system sqlite-fts --stages 1k")


def check(
    url: Annotated[
        str,
        Argument(
            help="Where the service answers, without /v1. Or a system's name, ./FOLDER or plan, to start it.",
            autocompletion=packaged_names,
        ),
    ],
    token_env: Annotated[str | None, Option(metavar="NAME", help="The variable that holds its bearer token.")] = None,
    launcher: Annotated[
        str | None, Option(metavar="local|docker", help="For a system that is to be started. Local unless set.")
    ] = None,
    chat: Annotated[
        str, Option(metavar="MODEL", help="For a system that is to be started and needs a chat model.")
    ] = "scripted",
) -> None:
    """Check a service against the adapter contract. Relevance is never judged."""
    from memcurve.cli.checking import check_system, is_plan, print_findings
    from memcurve_contract.check import check_service
    from memcurve_contract.check.transport import UnreachableError

    with explaining(UnreachableError):
        if token_env and not os.environ.get(token_env):
            raise InputError(f"--token-env: {token_env} is not set. Export it.")
        if _NAME_OR_FOLDER.fullmatch(url) or is_plan(url):
            findings = check_system(url, launcher, chat)
        else:
            findings = check_service(url, os.environ[token_env] if token_env else None)
    print_findings(findings)
    raise typer.Exit(FAILED if any(finding.verdict == "broken" for finding in findings) else 0)


def calibrate(
    launcher: Annotated[_Launcher, Option(help="How the planted systems are started.")] = _Launcher.LOCAL,
    no_timings: Annotated[bool, Option("--no-timings", help="Leave out what needs a quiet machine.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the run's bundle here.")] = None,
) -> None:
    """Measure systems with planted behaviour, and print planted against measured."""
    from memcurve.calibration.cases import CHECKS
    from memcurve.calibration.measuring import calibrate, print_calibration

    checks = [check for check in CHECKS if not (no_timings and check.is_timing)]
    results = calibrate(checks, launcher.value, out)
    print_calibration(results, left_out=len(CHECKS) - len(checks))
    raise typer.Exit(FAILED if any(result.verdict == "off" for result in results) else 0)


def data(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME…]", help="To download. None lists them.", autocompletion=data_set_names),
    ] = None,
    mirror: Annotated[
        str | None,
        Option("--from", metavar="FOLDER|URL", help="A folder of the same files, in place of the publisher."),
    ] = None,
) -> None:
    """List the public data sets, or download some from their publishers."""
    from memcurve.upkeep.downloading import get_data_sets, list_data_sets

    if names:
        get_data_sets(names, mirror)
    else:
        list_data_sets()


def doctor() -> None:
    """Check this machine, and say what is lacking for which systems."""
    from memcurve.terminal import plain_console
    from memcurve.upkeep.doctor import examine

    console, verdicts = plain_console(), set()
    for found in examine():
        console.print(f"{found.verdict:8}{found.subject:10}{found.said}", style=_STYLES[found.verdict])
        verdicts.add(found.verdict)
    raise typer.Exit(FAILED if "broken" in verdicts else 0)


def clean(
    kinds: Annotated[
        list[str] | None,
        Argument(
            metavar="[KIND]…",
            help="services, installs, embeddings, events or images; all five unless given. Or replies, or uploads.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
) -> None:
    """Free environments, images and caches, and remove leftovers from hosted services. Results stay."""
    from memcurve.home import Home
    from memcurve.terminal import TerminalProgress
    from memcurve.upkeep.cleaning import Cleaning

    complete = True
    known = Cleaning(Home.from_environment(), TerminalProgress(), dry_run).kinds
    for kind in kinds or ():
        if kind not in known:
            raise InputError(f"there is nothing called {kind!r} to clean. {suggest(kind, known)}")
    for kind, clean in known.items():
        # A chat model's replies may have been paid for, and would not come out the same again.
        # An upload may await its plan.
        if kind in kinds if kinds else kind not in ("replies", "uploads"):
            cleaned = clean()
            print(f"{kind}: {cleaned.said}.")
            complete &= cleaned.complete
    raise typer.Exit(0 if complete else FAILED)


def serve(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Beyond loopback, set MEMCURVE_API_TOKEN.")] = "127.0.0.1",
    allow: Annotated[
        list[str] | None,
        Option(metavar="WHAT,…", help="Let plans name commands, images, processes or paths, or load other servers."),
    ] = None,
) -> None:
    """Serve the REST API and the live page, and work through the queue of runs."""
    from memcurve.server import app

    app.serve(host, port, allow or [])

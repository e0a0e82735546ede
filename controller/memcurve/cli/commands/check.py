"""`memcurve check`."""

import os
import re
from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.completion import packaged_names
from memcurve.cli.exits import FAILED, explaining
from memcurve.errors import InputError

_NAME_OR_FOLDER = re.compile(r"[a-z][a-z0-9_-]*|[./~].*")


def command(
    url: Annotated[
        str,
        Argument(
            help="Where the service answers, without /v1. Or a system's name or ./FOLDER, to start it.",
            autocompletion=packaged_names,
        ),
    ],
    token_env: Annotated[str | None, Option(metavar="NAME", help="The variable that holds its bearer token.")] = None,
    launcher: Annotated[str, Option(metavar="local|docker", help="For a system that is to be started.")] = "local",
    chat: Annotated[
        str, Option(metavar="MODEL", help="For a system that is to be started and needs a chat model.")
    ] = "scripted",
) -> None:
    """Check a service against the adapter contract. Relevance is never judged."""
    from memcurve.cli.listings import print_findings
    from memcurve_contract.check import check_service
    from memcurve_contract.check.transport import UnreachableError

    with explaining(UnreachableError):
        if token_env and not os.environ.get(token_env):
            raise InputError(f"--token-env: {token_env} is not set. Export it.")
        if _NAME_OR_FOLDER.fullmatch(url):
            from memcurve.cli.checking import check_system

            findings = check_system(url, launcher, chat)
        else:
            findings = check_service(url, os.environ[token_env] if token_env else None)
    print_findings(findings)
    raise typer.Exit(FAILED if any(finding.verdict == "broken" for finding in findings) else 0)

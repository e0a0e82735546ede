"""`memcurve serve`."""

from typing import Annotated

from typer import Option

from memcurve.cli.exits import explaining


def command(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Beyond loopback, set MEMCURVE_API_TOKEN.")] = "127.0.0.1",
    allow: Annotated[
        list[str] | None,
        Option(metavar="WHAT,…", help="Let plans name commands, images, processes or paths, or load other servers."),
    ] = None,
) -> None:
    """Serve the REST API and the live page, and work through the queue of runs."""
    from memcurve.server import app
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        app.serve(host, port, allow or [])

"""`memcurve estimate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memcurve.cli.exits import explaining


def command(
    runs: Annotated[list[str], Argument(metavar="DIR|RUN…", help="Scaling, agents and load runs.")],
    agents: Annotated[str | None, Option(metavar="N", help="How many agents. [default: 1]")] = None,
    events: Annotated[str | None, Option(metavar="N", help="Events in each agent's history.")] = None,
    writes: Annotated[str | None, Option(metavar="RATE", help="Over all agents, such as 50/s or 2M/day.")] = None,
    queries: Annotated[str | None, Option(metavar="RATE", help="Over all agents, likewise.")] = None,
    machine_ram: Annotated[str | None, Option(metavar="SIZE", help="Of one machine. [default: as measured]")] = None,
    machine_disk: Annotated[str | None, Option(metavar="SIZE", help="Of one machine. [default: no limit]")] = None,
    prices: Annotated[Path | None, Option(metavar="FILE", help="Prices in YAML or JSON, for a monthly cost.")] = None,
    price: Annotated[
        list[str] | None, Option(metavar="NAME=N", help="One price, such as machine_month=120. Repeat it.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Project each largest measured size from the others, and give the error.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Project disk, RAM, machines, tokens and cost to a size that was not measured."""
    from contextlib import ExitStack

    from memcurve.bundles.records import open_record
    from memcurve.choosing.demand import demand_from, read_prices
    from memcurve.cli.projections import print_checks, print_projections
    from memcurve.errors import InputError
    from memcurve_analysis.projection.curves import ProjectionError
    from memcurve_analysis.projection.projecting import project
    from memcurve_analysis.projection.sizes import check_projections
    from memcurve_results.record import ResultsError

    with explaining(ResultsError, ProjectionError), ExitStack() as stack:
        if check and any((agents, events, writes, queries, machine_ram, machine_disk, prices, price)):
            raise InputError("--check takes its sizes from the runs. Give it no other flag but --json.")
        demand = None if check else demand_from(agents, events, writes, queries, machine_ram, machine_disk)
        costs = read_prices(prices, price or [])
        records = [open_record(run, stack) for run in runs]
        measured = [(record.manifest(), record.measurements()) for record in records]
        if demand:
            print_projections(project(measured, demand, costs), demand, costs, as_json=as_json)
        else:
            print_checks(check_projections(measured), as_json=as_json)

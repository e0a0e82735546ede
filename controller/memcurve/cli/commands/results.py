"""The commands that work on stored runs."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import memcurve
from memcurve.cli.common import FAILED, SuiteFolders, explaining
from memcurve.errors import InputError

Folder = Annotated[Path, Argument(metavar="DIR|ZIP", help="A bundle: its folder, or its zip archive.")]
Root = Annotated[str | None, Option(metavar="HEX", help="The Merkle root that was published for it.")]


def _drawing() -> AbstractContextManager[None]:
    """Entered before a command's imports, so that the process that draws charts starts beside them."""
    from memcurve_report.converter import aside

    return aside()


def runs(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """List the runs that this lab holds, newest first."""
    from memcurve.cli.runs import print_runs
    from memcurve.home import Home

    print_runs(Home.from_environment(), as_json=as_json)


def report(
    runs: Annotated[list[str], Argument(metavar="DIR|RUN…", help="Bundles, zipped or not, or ids of runs here.")],
    format: Annotated[
        list[str] | None,
        Option(
            metavar="FORMAT",
            help="html (the default), markdown, json, pdf, svg, png, csv or latex. Repeat it for more.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="[default: figures-RUN/; for html alone, the one bundle or else this folder]"),
    ] = None,
    suite: SuiteFolders = None,
) -> None:
    """Write the report of one or more runs again, or their figures for publishing."""
    with ExitStack() as stack:
        if not format:
            stack.enter_context(_drawing())
        from memcurve.bundles.records import open_record
        from memcurve.bundles.reports import write_report

        bundle = Path(runs[0]) if len(runs) == 1 and Path(runs[0]).is_dir() else None
        _, said = write_report([open_record(run, stack) for run in runs], format or [], out, bundle)
    print("\n".join(said))


def compare(
    a: Annotated[str, Argument(metavar="A", help="The baseline: DIR or RUN, optionally with :SYSTEM.")],
    b: Annotated[str, Argument(metavar="B", help="What is judged against it, named in the same way.")],
    run: Annotated[str | None, Option(metavar="DIR|RUN", help="A and B are two systems of this run.")] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="RULE,…", help="Exit 1 on recall@10:-0.02, retrieve_ms_p95:+20%, 'recall@10<0.8' or the like."),
    ] = None,
    stage: Annotated[list[str] | None, Option(metavar="N,…", help="Only these stages. [default: all]")] = None,
    agents: Annotated[
        list[str] | None, Option(metavar="N,…", help="These steps of the agents suite. [default: the last]")
    ] = None,
    format: Annotated[str, Option(metavar="table|markdown|json", help="Of the output.")] = "table",
    every_metric: Annotated[bool, Option("--all", help="Show every metric, as JSON always does.")] = False,
    suite: SuiteFolders = None,
) -> None:
    """Say whether B is better or worse than A, and gate on it."""
    first, second = (memcurve.load(run)[side] if run else side for side in (a, b))
    comparison = memcurve.compare(first, second, fail_on=fail_on or (), stages=stage or (), agents=agents or ())
    comparison.show(format, every_metric=every_metric)
    raise typer.Exit(0 if comparison.passed else FAILED)


def verify(folder: Folder, root: Root = None, suite: SuiteFolders = None) -> None:
    """Check a bundle's hashes, and compute its figures again from its samples."""
    with _drawing():
        from memcurve.cli.runs import verify_or_exit

        verify_or_exit(folder, root)


def import_(folder: Folder, root: Root = None, suite: SuiteFolders = None) -> None:
    """Verify a bundle, and put its run into this lab."""
    verify(folder, root)
    from memcurve.bundles.verification import import_bundle
    from memcurve.home import Home

    run, is_new = import_bundle(folder, Home.from_environment())
    print(f"Imported run {run}." if is_new else f"Run {run} is in this lab already.")


def delete(
    runs: Annotated[list[str], Argument(metavar="RUN|DIR…", help="Runs in this lab, by id or by bundle.")],
) -> None:
    """Remove runs, with their samples, uploads, and cached embeddings and replies."""
    from memcurve.home import Home
    from memcurve.upkeep.deletion import delete_runs
    from memcurve_results.bundle import MANIFEST, Bundle

    runs = [Bundle(Path(run)).manifest().run if Path(run, MANIFEST).is_file() else run for run in runs]
    home = Home.from_environment()
    with home.open_database() as database:
        deleted = delete_runs(runs, home, database)
    for run in deleted:
        print(f"Deleted run {run.id!r}. Uploads removed: {run.uploads}. Cached embeddings removed: {run.embeddings:,}.")
        if run.replies:
            print(f"Cached and recorded replies of chat models removed: {run.replies:,}.")
        if run.out:
            print(f"Its bundle in {run.out!r} is left. Remove it yourself.")
    if not all(run.wiped for run in deleted):
        print(
            "The database is in use or short of room, so its files may still hold traces. "
            "They are wiped when a run next ends and leaves the lab idle."
        )


def recording(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="A run of this lab whose systems called a chat model.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new file, such as calls.jsonl.gz.")],
) -> None:
    """Write the recording of the systems' own model calls, for `run --replay`."""
    print(f"Wrote {memcurve.load(run).recording(out)}. It holds what the model wrote about your text, and no key.")


def errata(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="A run on a data set, or on your own questions.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Lists the questions whose answer keys are wrong.")],
    suite: SuiteFolders = None,
) -> None:
    """Score a run with and without the questions of an errata list, and flag scores above its ceiling."""
    from memcurve.bundles.errata import print_rescored
    from memcurve.bundles.records import open_record

    with ExitStack() as stack:
        plausible = print_rescored(open_record(run, stack), file)
    raise typer.Exit(0 if plausible else FAILED)


def predictions(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="A run on a data set that a reader has read.")],
    out: Annotated[Path, Option(metavar="DIR", help="For one file of each system, repeat and budget.")],
    suite: SuiteFolders = None,
) -> None:
    """Write a reader's answers in the format that the judge of the data set's authors reads."""
    from memcurve.bundles.predictions import write_predictions
    from memcurve.bundles.records import open_record

    with ExitStack() as stack:
        for path in write_predictions(open_record(run, stack), out):
            print(path)


def leaderboard(
    runs: Annotated[list[str], Argument(metavar="DIR|RUN…", help="Bundles, zipped or not, or ids of runs here.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the site. An earlier one there is replaced.")] = Path("site"),
    suite: SuiteFolders = None,
) -> None:
    """Write a static site that ranks the runs' systems, with their cost and evidence."""
    with _drawing():
        from memcurve.cli.publishing import write_site

        for line in write_site(runs, out):
            print(line)


def estimate(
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
    from memcurve.bundles.records import open_record
    from memcurve.choosing.demand import demand_from, read_prices
    from memcurve.cli.projections import print_checks, print_projections
    from memcurve_analysis.projection.curves import ProjectionError
    from memcurve_analysis.projection.projecting import project
    from memcurve_analysis.projection.sizes import check_projections

    with explaining(ProjectionError), ExitStack() as stack:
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

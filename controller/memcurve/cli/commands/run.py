"""`memcurve run`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.completion import system_names
from memcurve.cli.exits import explaining, run_status
from memcurve_analysis.suites import DEFAULT_SUITE, suite_names


def command(
    plan: Annotated[Path | None, Argument(help="A plan in YAML or JSON. Flags override its keys.")] = None,
    system: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|NAME=URL|FOLDER", help="A system to measure. Repeat it for more.", autocompletion=system_names
        ),
    ] = None,
    suite: Annotated[
        str | None,
        Option(
            metavar="NAME|FOLDER",
            help=f"{', '.join(suite_names())}, or a suite's folder. [default: {DEFAULT_SUITE}]",
            autocompletion=suite_names,
        ),
    ] = None,
    workload: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A name from `memcurve data`, or a file. [default: synthetic]")
    ] = None,
    questions: Annotated[Path | None, Option(metavar="FILE", help="Questions about your events.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of your events and questions, such as windows-1250. [default: UTF-8]")
    ] = None,
    stages: Annotated[
        str | None, Option(metavar="N,N…", help="Events per agent at which to measure. [default: 1k,10k; a file whole]")
    ] = None,
    agents: Annotated[
        str | None, Option(metavar="N,N…", help="The agents suite's steps. [default: 1,10,100,1k,10k]")
    ] = None,
    events_per_agent: Annotated[
        str | None, Option(metavar="N,N…", help="The length of each agent's history there. [default: 100]")
    ] = None,
    queries: Annotated[
        str | None, Option(metavar="N", help="Questions at each stage. [default: 200; all of a file's]")
    ] = None,
    k: Annotated[str | None, Option("--k", metavar="N", help="Hits to ask for. [default: 10]")] = None,
    repeats: Annotated[str | None, Option(metavar="N", help="Fresh starts of each system. [default: 1]")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of the synthetic world and the ids. [default: 0]")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For the bundle. [default: under MEMCURVE_HOME]")] = None,
    launcher: Annotated[str | None, Option(metavar="NAME", help="How systems are started. [default: local]")] = None,
    server: Annotated[str | None, Option(metavar="URL", help="Run it on this lab, and fetch the bundle.")] = None,
    reader: Annotated[
        str | None, Option(metavar="MODEL", help="Answers from the hits: NAME=URL, owner/model, local or scripted.")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Judges the reader's answers.")] = None,
    chat: Annotated[
        str | None, Option(metavar="MODEL", help="For the systems' own calls. [default: the reader]")
    ] = None,
    cap: Annotated[str | None, Option(metavar="usd=N|tokens=N|calls=N", help="Stop at this spending on chat.")] = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave the workload's text out of the bundle.")] = False,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="A scenario, a category or a folder to run. Repeat it.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="HOST:PORT", help="Measure on this Ray cluster's nodes.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate time, disk and tokens, and start nothing.")] = False,
) -> None:
    """Measure systems, and write a bundle with a report."""
    from memcurve.api import measure
    from memcurve.cli.summary import print_summary
    from memcurve.plans.candidates import resolve_candidates
    from memcurve.plans.source import PlanSource
    from memcurve.terminal import TerminalProgress
    from memcurve_results.record import ResultsError
    from memcurve_workloads.model import WorkloadError

    flags = {
        "systems": system or None,
        "suite": suite,
        "scenarios": scenario or None,
        "workload": workload,
        "questions": questions,
        "encoding": encoding,
        "stages": stages,
        "agents": agents,
        "events_per_agent": events_per_agent,
        "queries": queries,
        "k": k,
        "repeats": repeats,
        "seed": seed,
        "out": out,
        "launcher": launcher,
        "server": server,
        "cluster": cluster,
        "reader": reader,
        "judge": judge,
        "chat": chat,
        "cap": cap,
        "no_text": no_text or None,
    }
    with explaining(ResultsError, WorkloadError):
        source = PlanSource(plan, flags)
        whole = source.plan()
        if dry_run:
            from memcurve.cli.dry_run import print_dry_run

            print_dry_run(whole, resolve_candidates(whole, source.place))
            return
        result = measure(whole, source.place, TerminalProgress())
    print_summary(result)
    raise typer.Exit(run_status(result.manifest.state))

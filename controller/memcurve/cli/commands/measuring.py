"""The commands that measure, or put a model to work."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from memcurve.cli import inspecting
from memcurve.cli.common import BAD_INPUT, FAILED, SuiteFolders, run_status, system_names
from memcurve.errors import InputError
from memcurve_analysis.suites import DEFAULT_SUITE, suite_names


def run(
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
    columns: inspecting.Columns = None,
    records: inspecting.Records = None,
    values: inspecting.Values = None,
    question_columns: inspecting.QuestionColumns = None,
    question_records: inspecting.QuestionRecords = None,
    sheet: inspecting.Sheet = None,
    question_sheet: inspecting.QuestionSheet = None,
    day_first: inspecting.DayFirst = None,
    encoding: inspecting.Encoding = None,
    pool: Annotated[bool, Option("--pool", help="Join a labelled workload's histories into one long one.")] = False,
    spread: Annotated[
        bool, Option("--spread", help="Pool, and start afresh at each size with the gold spread through the history.")
    ] = False,
    mix: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="Ask a data set's questions, with your log as the text around them."),
    ] = None,
    filler: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="Extend histories to the last stage with its sessions; true generates text."),
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="N", help="Split longer events into pieces of at most N characters, for all systems."),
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
        str | None,
        Option(
            metavar="N", help="Questions at each stage. [default: up to 1,500; 200 with a chat model; all of a file's]"
        ),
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
    rerank: Annotated[int | None, Option(metavar="N", help="Rerank each system's first N hits.")] = None,
    precision: Annotated[
        str | None, Option(metavar="NAME", help="The embedder's: fp32, bf16 or fp16. [default: the fastest here]")
    ] = None,
    replay: Annotated[
        Path | None, Option(metavar="FILE", help="Answer the systems' own calls from this recording, with no key.")
    ] = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave the workload's text out of the bundle.")] = False,
    untimed: Annotated[
        bool, Option("--untimed", help="Measure only quality, disk and tokens, with agents and cells side by side.")
    ] = False,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="A scenario, a category or a folder to run. Repeat it.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="HOST:PORT", help="Measure on this Ray cluster's nodes.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate time, disk and tokens, and start nothing.")] = False,
) -> None:
    """Measure systems, and write a bundle with a report."""
    flags = dict(locals())  # Most are named as their keys in a plan.
    from memcurve.api import measure
    from memcurve.cli.runs import print_summary
    from memcurve.plans.candidates import resolve_candidates
    from memcurve.plans.source import PlanSource
    from memcurve.terminal import TerminalProgress

    for name in ("plan", "system", "scenario", "untimed", "dry_run"):
        del flags[name]
    flags |= {
        "systems": system or None,
        "scenarios": scenario or None,
        "no_text": no_text or None,
        "timed": False if untimed else None,
        "pool": pool or None,
        "spread": spread or None,
    }
    inspecting.gather_mappings(flags)
    source = PlanSource(plan, flags)
    whole = source.plan()
    if dry_run:
        from memcurve.cli.dry_run import print_dry_run

        print_dry_run(whole, resolve_candidates(whole, source.place))
        return
    if whole.models.cap and not whole.server:
        from memcurve.cli.dry_run import print_estimate

        # A system's own calls are the spending that a user cannot foresee.
        candidates = resolve_candidates(whole, source.place)
        if any(one.needs_chat for one in candidates):
            print_estimate(whole, candidates)
    result = measure(whole, source.place, TerminalProgress())
    print_summary(result)
    raise typer.Exit(run_status(result.manifest.state))


def inspect(
    file: Annotated[str, Argument(metavar="FILE", help="A file, a folder or a data set's name, as for --workload.")],
    questions: Annotated[Path | None, Option(metavar="FILE", help="Questions about your events.")] = None,
    columns: inspecting.Columns = None,
    records: inspecting.Records = None,
    values: inspecting.Values = None,
    question_columns: inspecting.QuestionColumns = None,
    question_records: inspecting.QuestionRecords = None,
    sheet: inspecting.Sheet = None,
    question_sheet: inspecting.QuestionSheet = None,
    day_first: inspecting.DayFirst = None,
    encoding: inspecting.Encoding = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan whose file options to use.")] = None,
    whole: Annotated[bool, Option("--whole", help="Read all of a large file, and not a sample.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show how a file will be read, or the flags that would read it."""
    flags = {
        key: value for key, value in locals().items() if key not in ("file", "questions", "plan", "whole", "as_json")
    }
    inspecting.gather_mappings(flags)
    is_read = inspecting.show(file, questions, plan, flags, whole=whole, as_json=as_json)
    raise typer.Exit(0 if is_read else BAD_INPUT)


def resume(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="The run's --out, or its id.")],
    cap: Annotated[
        str | None, Option(metavar="usd=N|tokens=N|calls=N", help="A new cap on all of the run's spending on chat.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Go on with this Ray cluster. [default: the run's own, if any]")
    ] = None,
) -> None:
    """Finish a run: keep the cells that gave a result, and start the others over."""
    from memcurve.cli.runs import print_summary
    from memcurve.home import Home
    from memcurve.running.resume import resume_run
    from memcurve.terminal import TerminalProgress
    from memcurve_results.bundle import Bundle

    folder = Path(run).absolute() if Path(run).exists() or "/" in run else None
    run_id = Bundle(folder).manifest().run if folder else run
    result = resume_run(run_id, folder, Home.from_environment(), TerminalProgress(), cap=cap, cluster=cluster)
    print_summary(result)
    raise typer.Exit(run_status(result.manifest.state))


def read(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="The run's --out, or its id.")],
    plan: Annotated[Path | None, Argument(help="A plan, of which models and options.reading are used.")] = None,
    reader: Annotated[
        str | None, Option(metavar="MODEL", help="NAME=URL, owner/model, local or scripted. [default: the run's]")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Judges the answers. [default: the run's]")] = None,
    mode: Annotated[Literal["cited", "plain"] | None, Option(help="With citations in JSON, or text alone.")] = None,
    cap: Annotated[str | None, Option(metavar="usd=N|tokens=N|calls=N", help="Stop at this spending on chat.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For the bundle. [default: where it is]")] = None,
    suite: SuiteFolders = None,
) -> None:
    """Add or change a run's reader or judge, without measuring again."""
    from memcurve.cli.runs import print_summary, run_in_lab
    from memcurve.home import Home
    from memcurve.plans.source import PlanSource
    from memcurve.running.read_again import read_again
    from memcurve.terminal import TerminalProgress

    given = PlanSource(plan, {"reader": reader, "judge": judge, "cap": cap}).plan(unless_given=["null"])
    home = Home.from_environment()
    run_id, folder = run_in_lab(run, home)
    result = read_again(run_id, given, mode, out.absolute() if out else folder, home, TerminalProgress())
    print_summary(result)


def questions(
    file: Annotated[Path, Argument(help="Your events, chat log or export, as for --workload.")],
    reader: Annotated[
        str | None, Option("--reader", "--model", metavar="MODEL", help="NAME=URL, owner/model, local or scripted.")
    ] = None,
    queries: Annotated[int, Option("--queries", "--count", min=1, metavar="N", help="Questions to write.")] = 50,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A new .jsonl or .csv. [default: NAME.questions.jsonl]")
    ] = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan whose reader and file options to use.")] = None,
    columns: inspecting.Columns = None,
    records: inspecting.Records = None,
    values: inspecting.Values = None,
    sheet: inspecting.Sheet = None,
    day_first: inspecting.DayFirst = None,
    encoding: inspecting.Encoding = None,
    seed: Annotated[int | None, Option(metavar="N", help="Picks the events. [default: 0]")] = None,
    cap: Annotated[str | None, Option(metavar="usd=N|tokens=N|calls=N", help="Stop at this spending.")] = None,
) -> None:
    """Have a model write questions about your events, as a file that you can edit."""
    from memcurve.home import Home
    from memcurve.plans.source import PlanSource
    from memcurve.running.question_file import write_questions
    from memcurve.terminal import TerminalProgress

    out = out or Path(f"{file.name.partition('.')[0]}.questions.jsonl")
    flags: dict[str, Any] = {
        "systems": ["null"],
        "workload": file.absolute(),
        "reader": reader,
        "seed": seed,
        "cap": cap,
    }
    flags |= {"columns": columns, "records": records, "values": values, "sheet": sheet, "day_first": day_first}
    inspecting.gather_mappings(flags)
    whole = PlanSource(plan, flags | {"encoding": encoding}).plan()
    if not whole.models.reader:
        raise InputError("There is no model to write them. Name one with --reader: NAME=URL for a server, or local.")
    written = write_questions(whole, queries, out, Home.from_environment(), TerminalProgress())
    paid, name = written.usage.paid, whole.models.reader.name
    tokens = "" if paid.prompt_tokens is None else f", {paid.prompt_tokens + (paid.completion_tokens or 0):,} tokens"
    money = "" if paid.usd is None else f", ${paid.usd:.4f}"
    spent = f"{paid.calls:,} calls{tokens}{money}"
    print(f"{name} gave a question for {len(written.rows):,} of {written.tried:,} events ({spent}).")
    if written.stopped:
        print(f"It stopped early. {written.stopped}")
    if not written.rows:
        print("Nothing was written." + ("" if written.stopped else " Try a larger model."))
        raise typer.Exit(FAILED)
    if whole.models.reader.backend == "scripted":
        print("The scripted model is a stand-in: these are gaps to fill, and no real questions.")
    print(f"They are in {out}, marked model-labelled. Read and edit them, and then run:")
    options = whole.options.model_dump(include={*flags, "encoding"}, exclude_defaults=True)
    print(f"  {inspecting.for_shell(inspecting.run_command(str(file), out, options))}")
    raise typer.Exit(FAILED if written.stopped else 0)

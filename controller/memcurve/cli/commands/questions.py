"""`memcurve questions`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.exits import FAILED, explaining
from memcurve.errors import InputError


def command(
    file: Annotated[Path, Argument(help="Your events, as for --workload.")],
    reader: Annotated[
        str | None, Option("--reader", "--model", metavar="MODEL", help="NAME=URL, owner/model, local or scripted.")
    ] = None,
    queries: Annotated[int, Option("--queries", "--count", min=1, metavar="N", help="Questions to write.")] = 50,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A new .jsonl or .csv. [default: NAME.questions.jsonl]")
    ] = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan whose reader and file options to use.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of your events, such as windows-1250. [default: UTF-8]")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Picks the events. [default: 0]")] = None,
    cap: Annotated[str | None, Option(metavar="usd=N|tokens=N|calls=N", help="Stop at this spending.")] = None,
) -> None:
    """Have a model write questions about your events, as a file that you can edit."""
    import shlex

    from memcurve.home import Home
    from memcurve.plans.source import PlanSource
    from memcurve.running.question_file import write_questions
    from memcurve.terminal import TerminalProgress
    from memcurve_workloads.model import WorkloadError

    out = out or Path(f"{file.name.partition('.')[0]}.questions.jsonl")
    with explaining(WorkloadError):
        flags = {"systems": ["null"], "workload": file.absolute(), "reader": reader, "seed": seed, "cap": cap}
        whole = PlanSource(plan, flags | {"encoding": encoding}).plan()
        if not whole.models.reader:
            raise InputError(
                "There is no model to write them. Name one with --reader: NAME=URL for a server, or local."
            )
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
    given = ["--workload", str(file), "--questions", str(out)]
    given += ["--encoding", whole.options.encoding] if whole.options.encoding else []
    print(f"  memcurve run --system sqlite-fts {shlex.join(given)}")
    raise typer.Exit(FAILED if written.stopped else 0)

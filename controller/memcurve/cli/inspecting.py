"""The flags that say how a user's files are read, and what `memcurve inspect` prints."""

import json
import secrets
import shlex
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from os import fsencode
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from memcurve.errors import InputError

if TYPE_CHECKING:
    from memcurve_workloads.inspection import Contents, Inspection
    from memcurve_workloads.opening import FileOptions

Encoding = Annotated[str | None, Option(metavar="NAME", help="Of your files, such as windows-1250. [default: UTF-8]")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="COLUMN=PATH",
        help="Where your file has text, reply, id, time, agent, session or source, as in text=body.content. Repeat it.",
    ),
]
Records = Annotated[str | None, Option(metavar="PATH", help="Where your events are nested, as in tickets.comments.")]
Values = Annotated[
    list[str] | None,
    Option("--value", metavar="COLUMN:OLD=NEW", help="What a value means, as in source:rep=assistant. Repeat it."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Of your events, in a workbook with several.")]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read 03/04/2025.", show_default=False)
]
QuestionColumns = Annotated[
    list[str] | None, Option("--question-column", metavar="COLUMN=PATH", help="As --column, for your questions.")
]
QuestionRecords = Annotated[str | None, Option(metavar="PATH", help="As --records, for your questions.")]
QuestionSheet = Annotated[str | None, Option(metavar="NAME", help="As --sheet, for your questions.")]
_TEXT_SHOWN = 100


def gather_mappings(flags: MutableMapping[str, Any]) -> None:
    """Turns the repeated flags into the mappings that a plan has under their keys."""
    for key in flags.keys() & {"columns", "question_columns"}:
        pairs = [given.partition("=") for given in flags[key] or ()]
        flag = f"--{key[:-1]}".replace("_", "-")
        if not all(column and name for column, _, name in pairs):
            raise InputError(f"{flag}: give memcurve's column, = and your file's name for it, as in time=sent_at.")
        flags[key] = {column.strip().lower(): name for column, _, name in pairs} or None
        if len(flags[key] or ()) < len(pairs):
            raise InputError(f"{flag}: a column is given twice. Keep one; a row's second text is reply=PATH.")
    values: dict[str, dict[str, str]] = {}
    for given in flags["values"] or ():
        column, _, pair = given.partition(":")
        old, _, new = pair.rpartition("=")
        if not (old and new):
            raise InputError("--value: give the column, the file's value and its meaning, as in source:rep=assistant.")
        values.setdefault(column.strip().lower(), {})[old] = new
    flags["values"] = values or None


def run_command(workload: str, questions: Path | None, options: Mapping[str, Any]) -> list[str]:
    asked = ["--questions", str(questions)] if questions else []
    return ["memcurve", "run", "--system", "sqlite-fts", "--workload", workload, *asked, *_as_flags(options)]


def _as_flags(options: Mapping[str, Any]) -> Iterator[str]:
    """A plan's options for its files, as words of a command."""
    for key, value in options.items():
        flag = f"--{key}".replace("_", "-")
        if key == "day_first":
            yield flag if value else "--month-first"
        elif key == "values":
            for column, pairs in value.items():
                yield from (word for old, new in pairs.items() for word in ("--value", f"{column}:{old}={new}"))
        elif isinstance(value, Mapping):
            yield from (word for column, name in value.items() for word in (flag[:-1], f"{column}={name}"))
        else:
            yield from (flag, value)


def for_shell(words: list[str]) -> str:
    """A word with a line break or a control character is written with escapes, which bash and zsh read back."""

    def escaped(word: str) -> str:
        parts = (
            one if one.isprintable() and one not in "\\'" else "".join(f"\\x{byte:02x}" for byte in fsencode(one))
            for one in word
        )
        return f"$'{''.join(parts)}'"

    return " ".join(shlex.quote(word) if word.isprintable() else escaped(word) for word in words)


def show(
    file: str, questions: Path | None, plan: Path | None, flags: Mapping[str, Any], *, whole: bool, as_json: bool
) -> bool:
    """Returns whether the input can be read."""
    from memcurve.home import Home
    from memcurve_workloads.files.columns import ReadOptions
    from memcurve_workloads.files.records import Sample
    from memcurve_workloads.inspection import inspect

    path, options = _checked(file, plan, flags)
    with Home.from_environment().occupy(f"inspect-{secrets.token_hex(4)}") as scratch:
        found = inspect(path, questions, scratch, options, None if whole else Sample())
    given = options.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    suggested = run_command(file, questions, found.suggestion) if found.suggestion is not None else None
    if as_json:
        command = {"suggested_command": suggested and for_shell(suggested)}
        print(json.dumps(found.model_dump() | command, indent=2))
    else:
        print("\n".join(_report(found, run_command(file, questions, given), suggested)))
    return not found.error


def _checked(file: str, plan: Path | None, flags: Mapping[str, Any]) -> tuple[Path, "FileOptions"]:
    from memcurve_workloads.opening import FileOptions

    # A plan takes a second to import, so it is made only where it has something to add.
    with suppress(ValueError):
        if (Path(file).is_file() or ("/" in file and Path(file).is_dir())) and not plan:
            return Path(file), FileOptions(**{key: value for key, value in flags.items() if value is not None})
    from memcurve.plans.source import PlanSource
    from memcurve.plans.suites import ensure_downloaded

    whole = PlanSource(plan, {**flags, "workload": file}).plan(unless_given=["null"])
    ensure_downloaded(path := Path(whole.workload))
    return path, FileOptions(**whole.options.model_dump(include=set(FileOptions.model_fields), exclude_defaults=True))


def _report(found: "Inspection", command: list[str], suggested: list[str] | None) -> Iterator[str]:
    """The lines to print. `command` runs the file as it was given, and `suggested` with the suggestion."""
    if found.contents:
        yield from _contents(found.contents, is_sample=found.is_sample)
        yield from ("", "To measure it:", f"  {for_shell(command)}")
    else:
        yield _text(f"It cannot be read as it is. {found.error}")
    if found.suggested_contents and suggested:
        if found.contents:
            yield from ("", "Or with the other columns that it seems to have:")
        else:
            yield from ("", "With the flags below, it begins:", *_events(found.suggested_contents))
            yield from ("", "If that is right, measure it with:")
        yield f"  {for_shell(suggested)}"
        if "--day-first" in suggested and "--day-first" not in command:
            yield "Its dates have two readings. Write --month-first instead if 03/04 is 4 March."
    if found.is_sample:
        yield from ("", "This is a sample from the start of the input. Add --whole to read all of it, as a run does.")


def _contents(contents: "Contents", *, is_sample: bool) -> Iterator[str]:
    named = {name: count for name, count in contents.largest_agents.items() if name}
    questions = "not read for a sample" if contents.questions is None else f"{contents.questions:,}"
    facts = {
        "Format": contents.format,
        "Events": f"{contents.events:,}{' in the sample' * is_sample}{_counts(contents.sources, more=False)}",
        "Agents": f"{contents.agents:,}{_counts(named, more=contents.agents > len(named))}",
        "Sessions": f"{contents.sessions:,}",
        "Time": f"{contents.first_time} to {contents.last_time}",
        "Questions": questions if contents.questions != 0 else "none",
    }
    yield from (f"{name:<11}{value}" for name, value in facts.items())
    yield from ("", "Dropped, mended or filled in:" + " nothing." * (not contents.repairs))
    width = len(f"{max(contents.repairs.values(), default=0):,}")
    yield from (f"  {count:>{width},}  {_text(phrase)}" for phrase, count in contents.repairs.items())
    yield from ("", "First events:", *_events(contents))


def _counts(counts: Mapping[str, int], *, more: bool) -> str:
    listed = [f"{_text(name, 24)}: {count:,}" for name, count in counts.items()]
    return f" ({', '.join(listed + ['…'] * more)})" if listed else ""


def _events(contents: "Contents") -> Iterator[str]:
    for event in contents.first_events:
        labels = {"id": event.id, "agent": event.agent, "session": event.session}
        yield "  ".join(["", event.time, *(f"{name} {_text(value, 36)}" for name, value in labels.items() if value)])
        yield f"    {event.source}: {_text(event.text, _TEXT_SHOWN)}"


def _text(text: str, longest: int | None = None) -> str:
    """On one line, and with nothing that would steer the terminal."""
    shown = "".join(character if character.isprintable() else " " for character in text[:longest])
    return shown + "…" * (len(shown) < len(text))

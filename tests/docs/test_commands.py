"""Every command that the manual gives is put to the real command line, or to make. None is run here."""

import re
import shlex
import shutil
import subprocess
from functools import cache

import pytest
from typer.main import get_command

from memcurve.cli import app
from memcurve.cli.common import system_names
from memcurve.plans.plan import Plan
from memcurve_analysis.suites import suite_names
from tests.conftest import missing
from tests.docs.pages import PAGES, blocks, name_of, prose
from tests.lab import ROOT

COMMAND_LINE = get_command(app)
_COMMAND = re.compile(r"(?:^|&&|;)\s*(?:\w+=\S*\s+)*(?:\.venv/bin/)?((?:memcurve|make)(?: [^&;\n]*)?)(?=$|&|;)")


def commands(page):
    """Each with whether it is whole. One that a sentence mentions may lack its arguments."""
    for block in blocks(page):
        if block.language in ("sh", ""):
            yield from ((command, True) for line in block.lines for command in _COMMAND.findall(line))
    for span in re.findall(r"`([^`]+)`", prose(page)):
        yield from ((command, False) for command in _COMMAND.findall(" ".join(span.split())) if " " in command)


def words_of(command):
    """A synopsis becomes one of the commands that it stands for."""
    words = []
    for word in shlex.split(command.replace("\\|", "|"), comments=True):
        if word in ("|", ">", ">>"):
            break
        bare = word if "=" in word else word.strip("[]…").partition("|")[0]
        words += [re.sub(r"^N$", "1", bare)] if bare else []
    return words


def fault_of_memcurve(words, whole):
    name, *arguments = words
    if name.startswith("--"):
        known = ["--help", *(flag for option in COMMAND_LINE.params for flag in option.opts)]
        return None if name in known else "no such flag"
    if name not in COMMAND_LINE.commands:
        return None if name == "COMMAND" else "no such command"
    try:
        given = COMMAND_LINE.commands[name].make_context(name, [one for one in arguments if one != "--help"]).params
    except Exception as error:  # typer keeps the classes of its usage errors private.
        lacks_only = type(error).__name__ == "MissingParameter" or "requires an argument" in str(error)
        return None if lacks_only and not whole else str(error)
    return fault_of_names(given) or (fault_of_counts(given) if name == "run" else None)


def fault_of_names(given):
    """What the parser takes as any text: the names of systems and suites, and the checkout's files."""
    for value in given.values():
        if re.fullmatch(r"(plans|examples|tests)/[a-z\d./-]+", str(value)) and not (ROOT / value).exists():
            return f"no file {value}"
    if given.get("suite") not in (None, "NAME", *suite_names()):
        return "no such suite"
    if isinstance(given.get("system"), list | tuple) and not given.get("plan"):
        for system in given["system"]:
            if re.fullmatch(r"[a-z][\w-]*", system) and system not in system_names():
                return f"no system {system}"
    return None


def fault_of_counts(given):
    counts = {key: given[key] for key in ("stages", "queries", "k", "repeats") if given.get(key)}
    try:
        Plan.model_validate({"systems": ["null"]} | counts)
    except ValueError as error:
        return str(error)
    return None


@cache
def fault_of_make(words):
    make = shutil.which("make") or missing("needs make")
    tried = subprocess.run([make, "--dry-run", *words], cwd=ROOT, capture_output=True, text=True)
    makefile = (ROOT / "Makefile").read_text()
    unused = [name for name in re.findall(r"\b([A-Z_]+)=", " ".join(words)) if f"$({name})" not in makefile]
    return tried.stderr if tried.returncode else f"the Makefile has no {unused[0]}" if unused else None


def fault_of(command, whole=True):
    program, *words = words_of(command)
    return fault_of_make(tuple(words)) if program == "make" else fault_of_memcurve(words or ["--help"], whole)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=name_of)
def test_the_commands_of_a_page_are_accepted(page):
    assert {command: fault for command, whole in commands(page) if (fault := fault_of(command, whole))} == {}


@pytest.mark.parametrize(
    "command",
    [
        "memcurve measure",
        "memcurve --verbose",
        "memcurve verify",
        "memcurve run --stage 1k",
        "memcurve run --stages 10k,1G",
        "memcurve run --system sqlite-ftx",
        "memcurve run --suite speed",
        "memcurve run plans/gone.yaml",
        "memcurve serve --port eighty",
        "make tests-all",
        "make bench ARG=overhead",
    ],
)
def test_a_stale_command_would_be_caught(command):
    assert fault_of(command)


def test_commands_are_found_in_blocks_and_in_sentences(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "Try `memcurve doctor`.\n```sh\nA=1 memcurve run \\\n--k 5 &\ncd lab && make demo  # quick\n```\n"
    )
    found = [(words_of(command), whole) for command, whole in commands(page)]
    assert found == [(["memcurve", "run", "--k", "5"], True), (["make", "demo"], True), (["memcurve", "doctor"], False)]

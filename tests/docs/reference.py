"""`make reference` writes what stands between `<!-- generated: NAME -->` and `<!-- end -->` in the manual."""

import pkgutil
import re
from importlib import import_module

from fastapi import FastAPI
from typer import Context
from typer.main import get_command

from memcurve import server
from memcurve.cli import app
from memcurve_analysis.suites import find_suite
from memcurve_contract.check import RULES
from tests.docs.pages import PAGES, name_of

_GENERATED = re.compile(r"^(<!-- generated: ([\w -]+) -->\n).*?^(<!-- end -->)$", re.DOTALL | re.MULTILINE)


def commands():
    sections = []
    for name, command in sorted(get_command(app).commands.items()):
        context = Context(command)
        arguments = {_argument(one): one for one in command.params if one.param_type_name == "argument"}
        flags = {_flag(one, context): one for one in command.params if one.param_type_name == "option"}
        rows = [(f"`{taken}`", _meaning(one)) for taken, one in (arguments | flags).items()]
        usage = " ".join(["memcurve", name, *arguments, *(flag for flag, one in flags.items() if one.required)])
        sections.append(f"## {name}\n\n`{usage}`: {command.help}\n" + (f"\n{_table('takes', rows)}" if rows else ""))
    return "\n".join(sections)


def _argument(argument):
    word = (argument.metavar or argument.name.upper()).replace("[", "").replace("]", "")
    return word if argument.required else f"[{word}]"


def _flag(option, context):
    return option.get_help_record(context)[0].replace("<", "").replace(">", "")


def _meaning(parameter):
    meaning = re.sub(r"\[default: (.*)\]", r"Default: \1.", parameter.help or "")
    has_default = parameter.default is not None and parameter.default is not False
    return f"{meaning} Default: {parameter.default}." if has_default else meaning


def routes():
    api = FastAPI()
    for module in pkgutil.iter_modules(server.__path__):
        if module.name.endswith("_routes"):
            api.include_router(import_module(f"{server.__name__}.{module.name}").router)
    rows = []
    for path, methods in sorted(api.openapi()["paths"].items()):
        for method, route in methods.items():
            query = ", ".join(f"`{one['name']}`" for one in route.get("parameters", ()) if one["in"] == "query")
            rows.append((f"`{method.upper()} {path}`", query, min(route["responses"]), route["description"]))
    return _table("route | query | status", rows, "does")


def rules():
    return _table("rule", [(f"`{rule.name}`", rule.statement) for rule in RULES.values()], "statement")


def metrics(suite):
    return _table(
        "metric | unit", [(f"`{one.name}`", one.unit, one.meaning) for one in find_suite(suite).scoring.metrics]
    )


def _table(first, rows, last="meaning"):
    head = [*first.split(" | "), last]
    lines = [head, ["---"] * len(head), *([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


_WRITERS = {writer.__name__: writer for writer in (commands, routes, rules, metrics)}


def written_again(text):
    def block(found):
        writer, *arguments = found[2].split()
        return found[1] + _WRITERS[writer](*arguments) + found[3]

    return _GENERATED.sub(block, text)


if __name__ == "__main__":
    for page in PAGES:
        if (new := written_again(old := page.read_text())) != old:
            page.write_text(new)
            print(name_of(page))

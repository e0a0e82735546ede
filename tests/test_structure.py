"""A suite is known by its folder alone, and a note is for people."""

import ast
import re

import pytest

from memcurve_analysis.suites import suite_names
from tests.lab import ROOT

SOURCES = {
    path.relative_to(ROOT).as_posix(): path for path in (*ROOT.glob("*/memcurve*/**/*.py"), *ROOT.glob("study/**/*.py"))
}
SUITES = set(suite_names())
ALSO_PLAIN_WORDS = {"agents", "budget", "load", "durability"}
MAY_NAME_A_SUITE = ("analysis/memcurve_analysis/suites.py", "study/")
"""The default of a plan, and the study, whose parts are named after suites."""
RELEASED_MIGRATION = re.compile(r"/r000[1-6]_")
MAY_READ_NOTES = ("analysis/memcurve_analysis/notes.py", "suites/memcurve_suites/common/scenarios/samples.py")
"""The decoder of stored results, and an allow-list of `no_text`."""
PARSING = {"split", "partition", "rpartition", "startswith", "endswith", "find", "removeprefix", "removesuffix"}
SEARCHING = {"match", "fullmatch", "search", "findall", "sub"}
SQL_ON_A_NOTE = re.compile(r"(strpos|string_to_array|regexp_\w+|substring)\(\w*\.?note\b|\bnote (~|I?LIKE)")


@pytest.fixture(scope="module")
def trees():
    return {name: ast.parse(path.read_text()) for name, path in SOURCES.items() if not RELEASED_MIGRATION.search(name)}


def names_in(node):
    return {one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)}


def is_a_suites_name(node):
    return isinstance(node, ast.expr) and bool(re.search(r"(\bsuite(\.name)?|\['suite'\])$", ast.unparse(node)))


def suites_known(tree, *, may_name=False):
    """Those that it imports, tests a run's suite against, names in SQL, or names at all."""
    known = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            modules = (f"{node.module}.{alias.name}".split(".") for alias in node.names)
            known |= {parts[1] for parts in modules if parts[0] == "memcurve_suites"}
        elif isinstance(node, ast.Compare | ast.Match) and any(map(is_a_suites_name, ast.iter_child_nodes(node))):
            known |= names_in(node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            known |= set(re.findall(r"\bsuite (?:=|<>|(?:NOT )?IN) \(?'+(\w+)", node.value))
            known |= set() if may_name else {node.value} - ALSO_PLAIN_WORDS
    return known & SUITES


def is_note(node):
    return isinstance(node, ast.Attribute) and node.attr == "note"


def reads_a_note(node):
    if isinstance(node, ast.Compare):
        searched = isinstance(node.ops[0], ast.In | ast.NotIn) and is_note(node.comparators[0])
        return searched or (is_note(node.left) and isinstance(node.ops[0], ast.Eq | ast.NotEq) and any(names_in(node)))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        method = node.func.attr
        return (method in PARSING and is_note(node.func.value)) or (
            method in SEARCHING and any(map(is_note, node.args))
        )
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and bool(SQL_ON_A_NOTE.search(node.value))


def test_no_code_outside_a_suites_folder_knows_that_suite(trees):
    assert len(trees) > 500 and len(SUITES) >= 9
    known = {
        (name, suite)
        for name, tree in trees.items()
        for suite in suites_known(tree, may_name=name.startswith(MAY_NAME_A_SUITE))
        if not name.startswith(f"suites/memcurve_suites/{suite}/")
    }
    assert known == set()


def test_no_code_reads_a_note(trees):
    readers = {name for name, tree in trees.items() if any(map(reads_a_note, ast.walk(tree)))}
    assert readers - set(MAY_READ_NOTES) == set()


@pytest.mark.parametrize(
    "code",
    [
        "from memcurve_suites.load.samples import MIXES",
        "from memcurve_suites import load",
        "plan.suite == 'load'",
        "manifest.plan['suite'] in ('load', 'other')",
        "match suite.name:\n case 'load': pass",
        "TABLES = {'safety': 1}",
        "SQL = \"WHERE suite = 'load'\"",
    ],
)
def test_each_way_to_know_a_suite_is_seen(code):
    assert suites_known(ast.parse(code))


@pytest.mark.parametrize(
    "code",
    [
        "NOISY in row.note",
        "row.note == 'stopped'",
        "row.note.partition(':')",
        "PATTERN.match(row.note)",
        "SQL = 'strpos(m.note, 1)'",
    ],
)
def test_each_way_to_read_a_note_is_seen(code):
    assert any(map(reads_a_note, ast.walk(ast.parse(code))))

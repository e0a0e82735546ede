"""The kept bundles, and ways to tamper with a copy."""

import csv
import json
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from memcurve.cli import app
from memcurve_results.seal import SEAL, Seal

FIXTURES = Path(__file__).parent.parent / "fixtures"
KEPT = FIXTURES / "format-1" / "bundle"


def memcurve(*arguments):
    """In this process, where an error that the command does not explain is raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def seal(folder):
    (folder / SEAL).write_text(Seal.of(folder, [path.name for path in folder.iterdir()]).text)


def reseal(folder):
    names = [name for name in Seal.read(folder).hashes if (folder / name).exists()]
    (folder / SEAL).write_text(Seal.of(folder, names).text)


@contextmanager
def forging(folder, name):
    """A file's content, to be changed in place. The bundle is then sealed again."""
    path = folder / name
    with path.open(newline="") as file:
        readers = {".csv": lambda: list(csv.DictReader(file)), ".json": lambda: json.load(file)}
        content = readers.get(path.suffix, lambda: list(map(json.loads, file)))()
    yield content
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, content[0])
            writer.writeheader()
            writer.writerows(content)
        else:
            file.writelines(json.dumps(item) + "\n" for item in (content if path.suffix == ".jsonl" else [content]))
    reseal(folder)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}

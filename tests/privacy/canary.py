"""Files with a canary in every field and name, and a search for it."""

import csv
import gzip
import json
import re
import sys
from base64 import b64decode
from pathlib import Path

CANARY = "zqcanary"
_ECHOING = [sys.executable, str(Path(__file__).with_name("echoing.py"))]
ECHOES = [{"name": "echo", "command": _ECHOING}, {"name": "quits", "command": [*_ECHOING, "--fail"]}]


def unlabelled_log(folder):
    path = folder / f"{CANARY}-log.jsonl"
    with path.open("w") as file:
        for user in range(50):
            for turn in range(20):
                event = {key: f"{CANARY}-{key}-{user}" for key in ("agent", "session", f"{CANARY}_column")}
                event |= {"id": f"{CANARY}-{user}-{turn}", "text": f"My {CANARY} note {turn} is about topic{user}."}
                file.write(json.dumps(event) + "\n")
    return {"workload": str(path)}


def labelled_csv(folder):
    events = [["id", f"{CANARY}_text", "agent", "session", f"{CANARY}_column"]]
    events += [[f"{CANARY}{n}", f"{CANARY} item{n} is colour{n}", CANARY, CANARY, CANARY] for n in range(40)]
    questions = [["id", "question", "evidence", "answer", "agent", "class", f"{CANARY}_column"]]
    questions += [
        [f"{CANARY}{n}", f"{CANARY} item{n}?", f"{CANARY}{n}", f"{CANARY} item{n}", CANARY, f"{CANARY}{n % 3}", CANARY]
        for n in range(0, 40, 2)
    ]
    paths = {"workload": folder / f"{CANARY}-events.csv", "questions": folder / f"{CANARY}-questions.csv"}
    for path, rows in zip(paths.values(), (events, questions), strict=True):
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return {key: str(path) for key, path in paths.items()} | {"options": {"columns": {"text": f"{CANARY}_text"}}}


def holding_canary(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return {path.name for path in files if CANARY.encode() in path.name.encode() + _content(path).lower()}


def _content(path):
    """With the data that a page packs for its scripts."""
    content = path.read_bytes()
    packed = re.findall(rb'<script type="application/gzip" id="[^"]*">([^<]*)', content)
    return content + b"".join(gzip.decompress(b64decode(one)) for one in packed if path.suffix == ".html")

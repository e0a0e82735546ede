"""LoCoMo on SQLite's FTS5 with no lab: python locomo_direct.py locomo10.json FOLDER prints recall@10."""

import json
import re
import sqlite3
import sys
from pathlib import Path
from statistics import fmean

K = 10
ADVERSARIAL = 5


def turns_of(conversation: dict[str, object]) -> list[tuple[str, str]]:
    turns = []
    for key, session in conversation.items():
        if re.fullmatch(r"session_\d+", key) and isinstance(session, list):
            turns += [(turn["dia_id"], f"{turn['speaker']}: {turn['text']}") for turn in session]
    return turns


def main(file: Path, folder: Path) -> None:
    recalls = []
    for number, sample in enumerate(json.loads(file.read_text(encoding="utf-8"))):
        turns = turns_of(sample["conversation"])
        database = sqlite3.connect(folder / f"{number}.db")
        with database:
            database.execute(
                "CREATE VIRTUAL TABLE turns USING fts5 (id UNINDEXED, text, tokenize = 'porter unicode61')"
            )
            database.executemany("INSERT INTO turns VALUES (?, ?)", turns)
        known = dict(turns).keys()
        for question in sample["qa"]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["question"]))
            statement = "SELECT id, text FROM turns WHERE turns MATCH ? ORDER BY bm25(turns) LIMIT ?"
            hits = dict(database.execute(statement, [words, K]))
            gold = known & re.findall(r"D\d+:\d+", " ".join(question["evidence"]))
            if gold and question["category"] != ADVERSARIAL:
                recalls.append(len(gold & hits.keys()) / len(gold))
        database.close()
    print(fmean(recalls))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

import json
import re
import subprocess
import sys
from pathlib import Path

from memcurve_workloads.datasets import data_sets

ROOT = Path(__file__).parents[2]
MODULE = """
from pydantic import BaseModel

from memcurve_analysis.authors import AnswerScore, AuthorsScoring
from memcurve_analysis.metric import Metric
from memcurve_workloads.datasets import DataSet, PublishedFile
from memcurve_workloads.files.store import StoredQuestion
from memcurve_workloads.model import Event


class Options(BaseModel):
    shout: bool = False


def read(file, records, store, options):
    for record in records:
        history, text = store.add_history(), record.fields["riddle"]
        event = Event(text.upper() if options.shout else text, "2025-01-01T00:00:00Z", "0", "user")
        store.add_question(StoredQuestion("q", history, "Who?", None, [store.add_event(history, event)], "easy", ["I"]))
    return {}


DATA_SET = DataSet(
    credit="Riddles, by nobody",
    licence="MIT",
    files=[PublishedFile(name="riddles", summary="", file="r.json", size=1, sha256="", folder="http://127.0.0.1")],
    recognises=lambda keys: "riddle" in keys,
    options=Options,
    read=read,
    authors=AuthorsScoring(
        title="Riddles",
        rank_metrics=[Metric("solved@k", "authors", "share", "")],
        rank_scores=lambda ranks, k: {"solved@1": float(1 in ranks)},
        answer_score=AnswerScore(Metric("wit", "answers", "share", ""), lambda answer: 0.25),
    ),
)
"""
USE = """
import json, sys
from pathlib import Path

from memcurve_workloads import datasets

datasets.__path__.append(sys.argv[1])

from memcurve.plans.suites import DATA_SETS
from memcurve_workloads.opening import FileOptions, open_workload
from tests.reading.asked import GOLD, answer, rows_of, task

folder = Path(sys.argv[1])
workload = open_workload(folder / "r.json", None, folder, options=FileOptions(shout=True))
rows = rows_of([answer("Porto", task(GOLD))], workload.provenance.kind)
print(json.dumps([next(workload.events(0, 0, 1)).text, rows["all", "wit"].value, "riddles" in DATA_SETS]))
"""


def test_no_source_outside_a_data_sets_module_names_it():
    named = re.compile(rf"(?<![a-z])({'|'.join(data_sets())})(?![a-z])", re.IGNORECASE)
    sources = [path for kind in ("py", "sql") for path in ROOT.glob(f"[a-z]*/memcurve*/**/*.{kind}")]
    naming = {path.relative_to(ROOT).as_posix() for path in sources if named.search(path.read_text())}
    assert naming == {f"workloads/memcurve_workloads/datasets/{kind}.py" for kind in data_sets()}


def test_one_new_module_is_listed_read_with_its_option_and_scored_by_its_authors_rule(tmp_path):
    (tmp_path / "riddles.py").write_text(MODULE)
    (tmp_path / "r.json").write_text('[{"riddle": "I am"}]')
    said = subprocess.run([sys.executable, "-c", USE, tmp_path], cwd=ROOT, capture_output=True, text=True, check=False)
    assert json.loads(said.stdout or "null") == ["I AM", 0.25, True], said.stderr

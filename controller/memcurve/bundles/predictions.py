"""A run's answers as JSON Lines, for the judge of the data set's authors."""

import json
import re
from collections import defaultdict
from pathlib import Path

from memcurve.errors import InputError
from memcurve.home.own_files import head, refuse_file, refuse_foreign
from memcurve_analysis.authors import all_authors, authors_of
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.reading.figures import said
from memcurve_analysis.reading.samples import AnswerSample, PassSample
from memcurve_results.bundle import replacing
from memcurve_results.record import RunRecord

_Pass = tuple[int, int, str]
"""A cell's number, a stage, and the params of the pass."""


def write_predictions(record: RunRecord, folder: Path) -> list[Path]:
    """A file for each pass that the reader finished, since their judge would score a part as if it were the whole."""
    manifest = record.manifest()
    if not (prediction := authors_of(manifest.workload.kind).prediction):
        judged = " or ".join(one.title for one in all_authors().values() if one.prediction)
        raise InputError(f"Run {manifest.run} was not on {judged}. Its answers are in the bundle's answers.jsonl.")
    if manifest.plan.get("no_text"):
        raise InputError(f"Run {manifest.run} leaves out all text, answers included. Run it without --no-text.")
    finished = [
        (cell, end.stage, join_pairs(end.group))
        for cell, end in record.samples("pass")
        if isinstance(end, PassSample) and (end.role, end.outcome) == ("reader", "ok")
    ]
    if not finished:
        raise InputError(f"Run {manifest.run} has no answers yet. Have it read first, with `memcurve read`.")
    lines: dict[_Pass, list[str]] = defaultdict(list)
    for cell, answer in record.samples("answer"):
        if isinstance(answer, AnswerSample) and not answer.unread:
            line = json.dumps(prediction(answer.question_id, said(answer)))
            lines[cell, answer.stage, join_pairs(answer.group)].append(line + "\n")
    systems, paths = {cell.number: cell.system for cell in manifest.cells}, []
    for cell, stage, params in finished:
        at_stage = f"stage={stage}" if len(manifest.workload.stages) > 1 else ""
        name = "-".join(filter(None, (f"cell{cell}", systems[cell], at_stage, params)))
        # A bundle from elsewhere can hold any name.
        paths.append(folder / (re.sub(r"[^\w.+=-]", "_", name) + ".jsonl"))
    refuse_file(folder)
    refuse_foreign(paths, is_predictions)
    folder.mkdir(parents=True, exist_ok=True)
    for path, one in zip(paths, finished, strict=True):
        with replacing(path) as file:
            file.writelines(lines[one])
    return paths


def is_predictions(path: Path) -> bool:
    """Whether it opens with a line of some data set's predictions, which may be longer than what is read of it."""
    lines = (json.dumps(one.prediction("<id>", "<answer>")) for one in all_authors().values() if one.prediction)
    shapes = (re.escape(line).replace("<id>", ".*").partition("<answer>") for line in lines)
    return any(re.match(rf'{start}(\\.|[^"\\\n])*({end}\n|\\?\Z)', head(path)) for start, _, end in shapes)

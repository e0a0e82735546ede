"""A run's answers as LongMemEval's evaluate_qa.py reads them: JSON Lines of `question_id` and `hypothesis`."""

import json
import re
from collections import defaultdict
from pathlib import Path

from memcurve.errors import InputError
from memcurve.home.own_files import is_predictions, refuse_file, refuse_foreign
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.reading.samples import AnswerSample, PassSample
from memcurve_analysis.reading.scores import said
from memcurve_results.bundle import replacing
from memcurve_results.record import RunRecord

_Pass = tuple[int, int, str]
"""A cell's number, a stage, and the params of the pass."""


def write_predictions(record: RunRecord, folder: Path) -> list[Path]:
    """A file for each pass that the reader finished, since their judge would score a part as if it were the whole."""
    manifest = record.manifest()
    if manifest.workload.kind != "longmemeval":
        raise InputError(f"Run {manifest.run} was not on LongMemEval. Its answers are in the bundle's answers.jsonl.")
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
            line = json.dumps({"question_id": answer.question_id, "hypothesis": said(answer)})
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

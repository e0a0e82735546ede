"""Writes each dashboard's JSON into the folder that the one argument names."""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from memcurve_dashboards import (
    answers_and_scores,
    compare_runs,
    lab_health,
    live_run,
    many_agents,
    scaling_curves,
    under_load,
)

if len(sys.argv) != 2:
    sys.exit("Name the folder to write: python -m memcurve_dashboards dashboards")
for module in (live_run, scaling_curves, answers_and_scores, many_agents, under_load, compare_runs, lab_health):
    board = module.build()
    Path(sys.argv[1], f"{board.uid}.json").write_text(json.dumps(board, cls=JSONEncoder, indent=1) + "\n")

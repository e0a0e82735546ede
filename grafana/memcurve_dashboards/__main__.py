"""Writes each dashboard's JSON into the folder that the one argument names."""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from memcurve_dashboards.figures import compare_runs, declared_dashboards
from memcurve_dashboards.watching import lab_health, live_run

if len(sys.argv) != 2:
    sys.exit("Name the folder to write: python -m memcurve_dashboards dashboards")
for board in (live_run(), *declared_dashboards(), compare_runs(), lab_health()):
    Path(sys.argv[1], f"{board.uid}.json").write_text(json.dumps(board, cls=JSONEncoder, indent=1) + "\n")

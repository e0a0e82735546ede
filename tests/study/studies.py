"""Small studies in a scratch folder, with made-up runs."""

import shutil

import yaml

from memcurve_analysis.manifest import Software
from memcurve_results.bundle import write_bundle
from study.layout import Study
from study.measuring.keeping import keep
from tests.evidence.bundles import seal
from tests.lab import ROOT
from tests.report.runs import System, make_run

PLAN = "systems: [null]\nstages: [20]\nqueries: 5\noptions: {idle_s: 0, probe_s: 0}\n"


def make_study(root, *names, remarks=()):
    (root / "plans/study").mkdir(parents=True)
    (root / "study").mkdir()
    for name in names:
        (root / f"plans/study/{name}.yaml").write_text(PLAN)
    contents = {"parts": {name: {"minutes": 1, "about": f"About {name}"} for name in names}, "headline": ["quick"]}
    (root / "study/contents.yaml").write_text(yaml.safe_dump(contents, sort_keys=False))
    (root / "study/remarks.yaml").write_text(yaml.safe_dump(list(remarks)))
    shutil.copy(ROOT / "study/public.yaml", root / "study")
    return Study(root)


def publishable_run(*systems, stages=(1000,), **settings):
    run = make_run(systems or [System("quick")], stages, questions=6, **settings)
    manifest = run.record
    manifest.plan["workload"] = manifest.workload.name = manifest.workload.kind = "synthetic"
    manifest.software = Software(commit="abc1234def", dirty=False, packages={})
    manifest.finished = manifest.started
    manifest.machine |= {"gpu": "none", "os": "Linux"}
    return run


def keep_run(part, run):
    write_bundle(run, part.run)
    seal(part.run)
    keep(part, part.run, part.plan)

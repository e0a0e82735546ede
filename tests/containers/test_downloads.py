"""The step that runs a system's downloads.py as its image is built. It runs here in a shell, with no engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

from memcurve.containers.images import with_downloads

DOWNLOADS = """
import json, os, pathlib

def download(settings):
    pathlib.Path(os.environ["MEMCURVE_INSTALLS"], "fetched.json").write_text(json.dumps(settings))
"""


def test_the_step_is_given_the_settings_whatever_they_hold(tmp_path):
    settings = {"model": 'a "b" $(exit 1)\nRUN false', "size": 3}
    files = with_downloads("system", settings)
    (tmp_path / "downloads.py").write_text(DOWNLOADS)
    (tmp_path / "settings.json").write_bytes(files["settings.json"])
    step = files["Dockerfile"].decode().rpartition("\nRUN ")[2]
    here = step.replace("/opt", str(tmp_path)).replace("/app/system", str(tmp_path))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    env = {"PATH": path, "MEMCURVE_INSTALLS": str(tmp_path), "TMPDIR": str(tmp_path)}
    subprocess.run(["sh", "-c", here], env=env, check=True)
    assert json.loads((tmp_path / "fetched.json").read_text()) == settings

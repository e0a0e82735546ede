"""`serve.py HOST FOLDER` runs OpenViking on the cell's models. Nothing of the lab can be imported here."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import httpx

# The user's own keys and OPENVIKING_ settings are about some other server.
_INHERITED = ("HOME", "TMPDIR", "PATH", "LANG", "LD_LIBRARY_PATH", "OMP_NUM_THREADS")
_MOST_DIMENSIONS = 4096


def _settings(host: str, folder: Path) -> dict[str, Any]:
    own, models = json.loads(os.environ["MEMCURVE_BACKENDS"])["openviking"], os.environ["MEMCURVE_MODELS_URL"]
    gateway = {"provider": "openai", "api_base": models, "api_key": "unused", "model": "default"}
    # Whoever has the key names the user of each call. It would register one who only asked, even after their deletion.
    trusted = {"auth_mode": "trusted", "root_api_key": own["password"], "trusted_identity_flush_interval_seconds": 0}
    settings = {
        "server": {"host": host, "port": own["ports"]["api"], **trusted},
        "storage": {"workspace": str(folder / "workspace")},
        "embedding": {"dense": gateway | {"input": "text", "dimension": _dimension(models)}},
        "log": {"level": "WARNING"},
    }
    return settings | ({"vlm": gateway} if json.loads(os.environ["MEMCURVE_SETTINGS"]).get("extract") else {})


def _dimension(models: str) -> int:
    request = {"model": "default", "input": "dimension"}
    reply = httpx.post(f"{models}/embeddings", json=request, timeout=600, trust_env=False).raise_for_status()
    dimension = len(reply.json()["data"][0]["embedding"])
    if dimension % 4 or dimension > _MOST_DIMENSIONS:
        sys.exit(f"OpenViking takes a multiple of 4 up to 4,096 dimensions, not {dimension}. Choose another embedder.")
    return dimension


def main() -> None:
    # Readable by its owner alone, since it holds the password.
    with tempfile.NamedTemporaryFile("w", suffix=".conf", delete=False) as file:
        json.dump(_settings(sys.argv[1], Path(sys.argv[2])), file)
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {"OPENVIKING_CONFIG_FILE": file.name, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env |= {"HF_HUB_OFFLINE": "1", "PYTHON_DOTENV_DISABLED": "1"}
    start = "from openviking_cli.server_bootstrap import main; main()"
    os.execve(sys.executable, [sys.executable, "-I", "-u", "-c", start], env)


if __name__ == "__main__":
    main()

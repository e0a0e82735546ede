"""`serve.py HOST` runs Hindsight on the cell's database and models. Nothing of the lab can be imported here."""

import json
import os
import sys

# The user's own keys and HINDSIGHT_ settings are about some other server.
_INHERITED = ("HOME", "TMPDIR", "PATH", "LANG", "LD_LIBRARY_PATH", "OMP_NUM_THREADS")


def _settings(host: str) -> dict[str, str]:
    backends, models = json.loads(os.environ["MEMCURVE_BACKENDS"]), os.environ["MEMCURVE_MODELS_URL"]
    own, database = backends["hindsight"], backends["postgres"]
    chosen = json.loads(os.environ["MEMCURVE_SETTINGS"])
    place = f"{database['host']}:{database['ports']['sql']}"
    return {
        "HOST": host,
        "PORT": str(own["ports"]["api"]),
        "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
        "TENANT_API_KEY": own["password"],
        "DATABASE_URL": f"postgresql://memcurve:{database['password']}@{place}/memcurve",
        # With no model it stores chunks as they are, and draws no observations.
        "LLM_PROVIDER": "openai" if chosen.get("extract") else "none",
        "LLM_BASE_URL": models,
        "LLM_API_KEY": "unused",
        "LLM_MODEL": "default",
        "LLM_TRACE_ENABLED": "false",
        "SKIP_LLM_VERIFICATION": "true",
        "EMBEDDINGS_PROVIDER": "openai",
        "EMBEDDINGS_OPENAI_BASE_URL": models,
        "EMBEDDINGS_OPENAI_API_KEY": "unused",
        # Under a name that it knows, it would assume that model's dimension.
        "EMBEDDINGS_OPENAI_MODEL": "default",
        "RERANKER_PROVIDER": "cohere" if chosen.get("cross_encoder") else "rrf",
        "RERANKER_COHERE_BASE_URL": f"{models}/rerank",
        "RERANKER_COHERE_API_KEY": "unused",
        # Calls wait for each other in the gateway, and the lab has its own time limits.
        "RERANKER_COHERE_TIMEOUT": "3600",
        "RECENCY_DECAY_FUNCTION": chosen.get("recency", "linear"),
        # By which it takes up its unfinished work after a restart.
        "WORKER_ID": "memcurve",
        "LOG_LEVEL": "warning",
    }


def main() -> None:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {f"HINDSIGHT_API_{name}": value for name, value in _settings(sys.argv[1]).items()}
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1", "PYTHON_DOTENV_DISABLED": "1"}
    os.execve(sys.executable, [sys.executable, "-I", "-u", "-m", "hindsight_api.main"], env)


if __name__ == "__main__":
    main()

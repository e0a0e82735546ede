"""The files of mem0's full retriever. mem0 would fetch them in mid-run, and go on without them if that failed."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from memcurve_adapters import variables
from memcurve_adapters.installing import MissingError, installed

_SPACY_MODEL = "spacy-model-en_core_web_sm==3.8.0"
_BM25 = "Qdrant/bm25"


def download(settings: Mapping[str, object]) -> None:
    if settings["retriever"] == "full":
        # The variables of system.yaml are set for the host only, and this imports mem0 too.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR="mem0", HF_HUB_DISABLE_TELEMETRY="1")
        use_full_retriever(settings)


def use_full_retriever(settings: Mapping[str, object]) -> None:
    """Installs what is missing, and sees that it loads. Raises MissingError."""
    installs = variables.required("MEMCURVE_INSTALLS", "a folder for the files of the full retriever")
    model = installed(Path(installs, "spacy-en_core_web_sm-3.8.0"), _install_spacy_model)
    sys.path.append(str(next(model.rglob("en_core_web_sm/__init__.py")).parents[1]))
    if settings["vector_store"] != "pgvector":  # PostgreSQL has a keyword search of its own.
        os.environ["FASTEMBED_CACHE_PATH"] = str(installed(Path(installs, "fastembed-bm25"), _fetch_bm25))
        _load_bm25(os.environ["FASTEMBED_CACHE_PATH"])
    from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

    if get_nlp_full() is None or get_nlp_lemma() is None:
        raise MissingError(f"spaCy cannot load its English model. Remove {model}, and run again.")


def _install_spacy_model(folder: Path) -> None:
    """PyPI has no such package. This client of conda-forge is a library, so it is there in an image too."""
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    async def fetch(cache: Path) -> None:
        found = await Gateway(cache).query(["conda-forge"], ["noarch"], [_SPACY_MODEL], recursive=False)
        package = found[0][0]
        await download_and_extract(Client(), package.url, folder, package.sha256)

    try:
        with tempfile.TemporaryDirectory(prefix="memcurve-") as cache:
            asyncio.run(fetch(Path(cache)))
    except Exception as error:
        raise MissingError(
            f"mem0's full retriever needs {_SPACY_MODEL} from conda-forge: {error}. Let this machine reach it."
        ) from None


def _fetch_bm25(folder: Path) -> None:
    folder.mkdir()
    _load_bm25(str(folder))


def _load_bm25(cache: str) -> None:
    from fastembed import SparseTextEmbedding

    try:
        SparseTextEmbedding(model_name=_BM25, cache_dir=cache)
    except Exception as error:
        raise MissingError(
            f"mem0's full retriever needs {_BM25} from the Hugging Face Hub: {error} "
            "Let this machine reach the Hub, or set vector_store: pgvector, which does without."
        ) from None

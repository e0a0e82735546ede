"""`python -m memcurve_adapters SYSTEM_FOLDER` serves one system, set up by MEMCURVE_ variables."""

import gc
import os
import signal
import sys
from pathlib import Path

import uvicorn

from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.host import create_app
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import ManifestError, SystemManifest, load_system
from memcurve_adapters.memory import Setup
from memcurve_adapters.turns import Turns
from memcurve_adapters.variables import UsageError, addresses, chosen_settings, data_folder, required, set_environment

_KEEP_ALIVE_S = 3600
_GRACE_S = 1


def main() -> None:
    try:
        if len(sys.argv) != 2:
            raise UsageError("usage: MEMCURVE_PORT=9000 MEMCURVE_DATA=./data python -m memcurve_adapters SYSTEM_FOLDER")
        manifest = load_system(Path(sys.argv[1]))
        _serve(manifest, _port(), _setup(manifest))
    except (UsageError, ManifestError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def _port() -> int:
    port = required("MEMCURVE_PORT", "the port to listen on")
    if not port.isdecimal() or not 0 < int(port) < 2**16:
        raise UsageError(f"MEMCURVE_PORT is {port!r}. Set it to a number from 1 to 65535.")
    return int(port)


def _setup(manifest: SystemManifest) -> Setup:
    settings = manifest.settings(chosen_settings())
    # A variant may need a model where the bare system does not.
    models_url = os.environ.get("MEMCURVE_MODELS_URL", "")
    if manifest.models:
        models_url = required("MEMCURVE_MODELS_URL", "an OpenAI base URL that ends in /v1")
    backends = addresses([backend.name for backend in needed_backends(manifest, settings)])
    return Setup(data_folder(), settings, models_url, backends)


def _serve(manifest: SystemManifest, port: int, setup: Setup) -> None:
    set_environment(manifest.environment, setup)
    turns = Turns(lambda: load_memory_class(manifest.folder)(setup))
    app = create_app(manifest.name, turns, os.environ.get("MEMCURVE_TOKEN"))
    # Otherwise each full collection walks all the imported modules, inside some timed call.
    gc.freeze()
    # uvicorn shuts down on these, then raises them again for the handler that it found.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit())
    try:
        uvicorn.run(
            app,
            host=os.environ.get("MEMCURVE_HOST") or "127.0.0.1",
            port=port,
            workers=1,
            loop="asyncio",  # The same floor whether or not uvloop happens to be installed.
            http="httptools",
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=_GRACE_S,
        )
    finally:
        try:
            turns.close().result(_GRACE_S)
        except TimeoutError:
            # A normal exit would wait for the threads, however long their calls take.
            print(f"{manifest.name} was stopped in the middle of a call.", file=sys.stderr, flush=True)
            os._exit(0)


if __name__ == "__main__":
    main()

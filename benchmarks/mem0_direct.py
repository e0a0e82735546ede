"""mem0 with no adapter, in the system's own environment. Answers each line of JSON with the seconds taken.

It borrows the adapter's set-up and metadata, so that both store the same, and times only mem0's own calls.
"""

import json
import os
import sys
import time
from typing import Any

from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Setup
from memcurve_adapters.systems.mem0.adapter import metadata_of, open_client
from memcurve_adapters.variables import data_folder, set_environment
from memcurve_contract.wire import Event


class Direct:
    def __init__(self) -> None:
        manifest = packaged_systems()["mem0"]
        setup = Setup(data_folder(), manifest.settings({}), os.environ["MEMCURVE_MODELS_URL"])
        set_environment(manifest.environment, setup)
        self._mem0 = open_client(setup)

    def store(self, given: list[dict[str, Any]]) -> float:
        additions = [(event["text"], metadata_of(Event(**event))) for event in given]
        start = time.perf_counter()
        for text, metadata in additions:
            self._mem0.add(text, user_id="direct", metadata=metadata, infer=False)
        return time.perf_counter() - start

    def retrieve(self, text: str) -> float:
        start = time.perf_counter()
        found = self._mem0.search(text, filters={"user_id": "direct"}, top_k=10, threshold=0)
        seconds = time.perf_counter() - start
        if len(found["results"]) != 10:
            raise SystemExit("mem0 did not give ten memories.")
        return seconds

    def close(self) -> None:
        """Left to the interpreter's exit, it prints a traceback."""
        self._mem0.vector_store.client.close()


if __name__ == "__main__":
    direct = Direct()
    for line in sys.stdin:
        call, argument = json.loads(line)
        print(getattr(direct, call)(argument), flush=True)
    direct.close()

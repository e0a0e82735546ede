"""Embeds with fastembed, in its own environment. Reads a call a line, and answers with its seconds."""

import json
import sys
import time

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

_NAME = "local/all-MiniLM-L6-v2"


def main() -> None:
    TextEmbedding.add_custom_model(_NAME, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=_NAME), dim=384)
    for line in sys.stdin:
        name, argument = json.loads(line)
        started = time.perf_counter()
        if name == "load":
            model = TextEmbedding(_NAME, specific_model_path=argument, local_files_only=True)
        elif name == "embed":
            vectors = list(model.embed(argument["texts"], batch_size=argument["batch"]))
        else:
            np.save(argument, vectors)
        print(time.perf_counter() - started, flush=True)


main()

"""fast-weights, which also reports the most that torch has reserved on the GPU since the last report."""

import torch

from memcurve_adapters.systems.fast_weights.adapter import FastWeights
from memcurve_contract.wire import Component


class Metered(FastWeights):
    def snapshot_size(self, agent):
        reply = super().snapshot_size(agent)
        reply.components.append(
            Component(name="torch", kind="other", where="vram", bytes=torch.cuda.max_memory_reserved())
        )
        torch.cuda.reset_peak_memory_stats()
        return reply

    def clear(self, agent):
        super().clear(agent)
        # Or the baseline would hold all that the lab's first probe made torch reserve.
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()

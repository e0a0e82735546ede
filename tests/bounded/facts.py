"""Facts that are each stated once, under a random name that says nothing of their position."""

import random
import shutil
import string
from pathlib import Path

from memcurve_adapters.manifest import packaged_systems

FOLDERS = {name: packaged_systems()[name].folder for name in ("fast-weights", "sketch-ring")}


def facts(count, seed=0):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=9))

    return [f"{word()} {word()} is {word()}" for _ in range(count)]


def cue(fact):
    return fact.partition(" is ")[0]


def tell(system, agent, told, start=0, stop=None, batch=1000):
    stop = len(told) if stop is None else stop
    for first in range(start, stop, batch):
        system.store(agent, {f"e{n}": told[n] for n in range(first, min(first + batch, stop))})


def answers(system, agent, told):
    return [system.hits(agent, cue(fact)) for fact in told[:: len(told) // 20]]


def file_of(system, agent, name):
    return system.data / agent.encode().hex() / name


def saved(system, agent):
    assert system.post("settle", agent=agent) == {"settled": True}
    return file_of(system, agent, "snapshot.bin").read_bytes()


def fast_weights_with(adapter, folder):
    """A system's folder, with the parameters of fast-weights and the adapter of that name beside this file."""
    folder.mkdir()
    shutil.copy(Path(__file__).with_name(adapter) / "adapter.py", folder)
    shutil.copy(FOLDERS["fast-weights"] / "system.yaml", folder)
    return folder

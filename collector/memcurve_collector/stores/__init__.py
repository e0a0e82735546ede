"""Probes that ask a back end's server for its sizes. Each is a module with `read(name, store) -> StoreSize`."""

from importlib import import_module

from memcurve_analysis.samples import StoreSize
from memcurve_collector.watch import Store


def read_store(name: str, store: Store) -> StoreSize:
    """Imports the probe only now, since drivers are slow to load and most systems need none."""
    try:
        size: StoreSize = import_module(f"{__name__}.{store.probe}").read(name, store)
    except Exception as error:  # Each driver has errors of its own, and none may end the cell.
        said = " ".join(f"{type(error).__name__}: {error}".split())
        said = said.replace(store.password, "***") if store.password else said
        return StoreSize(service=name, note=f"its server cannot be read: {said[:300]}")
    return size

"""One small run, for either launcher."""

import pytest

from tests.adapters.serving import served
from tests.adapters.stand_in_embeddings import StandInEmbeddings


def small_run(lab, system, **keys):
    """Beside exact search over the same vectors."""
    with served(StandInEmbeddings(speaks_base64=False)) as url:
        models = {"embedder": {"url": f"{url}/v1", "name": "stand-in"}}
        return lab.run(systems=[system, "file-vector"], stages=[300], models=models, **keys)


def assert_measured(finished, system, params):
    assert finished.status == 0, finished.output

    def value(metric, of=system, **wanted):
        return finished.value(of, metric, stage=300, repeat=1, **wanted)

    assert finished.row(system, "disk_bytes", stage=300, repeat=1)["params"] == params
    assert value("error_rate") == 0
    # Equal vectors may be ranked in another order.
    assert 0 < value("recall@10") == pytest.approx(value("recall@10", "file-vector"), abs=0.051)
    for role in "graph", "vectors", "indexes", "logs":
        assert value("disk_bytes", slice=f"role={role}") > 0
    for service in "cassandra", "trustgraph":
        assert value("ram_idle_bytes", slice=f"component={service}") > 50e6

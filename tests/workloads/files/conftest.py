import json

import pytest

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import FileOptions, open_workload


@pytest.fixture
def load(tmp_path):
    """Opens a workload from paths, or from bytes, text or JSON values saved under names that tell nothing."""
    opened = []

    def save(name, content):
        if content is None or isinstance(content, type(tmp_path)):
            return content
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(events, questions=None, on_progress=None, **options):
        files = save("events", events), save("asked", questions)
        scratch = tmp_path / "scratch"
        opened.append(open_workload(*files, scratch, options=FileOptions(**options), on_progress=on_progress))
        return opened[-1]

    yield load
    for workload in opened:
        workload.close()


@pytest.fixture
def refusal(load):
    """The message with which the input is refused."""

    def refusal(*files, **options):
        with pytest.raises(WorkloadError) as refused:
            load(*files, **options)
        return str(refused.value)

    return refusal

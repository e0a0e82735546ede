from contextlib import closing
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from pyarrow import parquet

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import open_workload


def write(path, *texts):
    rows = [{"text": text, "time": datetime(2025, 3, 4, 5, tzinfo=UTC)} for text in texts]
    parquet.write_table(pa.Table.from_pylist(rows), path, row_group_size=2)
    return path


def test_the_parts_in_a_folder_are_read_in_order_with_their_times(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    write(folder / "0.parquet", "a", "b", "c")
    write(folder / "1.parquet", "d")
    (folder / "README.md").write_text("About it.")
    with closing(open_workload(folder, None, tmp_path)) as workload:
        events = list(workload.events(0, 0, 9))
    assert [event.text for event in events] == list("abcd")
    assert datetime.fromisoformat(events[0].time) == datetime(2025, 3, 4, 5, tzinfo=UTC)


def test_a_file_that_is_cut_short_is_refused_by_name(tmp_path):
    path = write(tmp_path / "events.parquet", "a")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(WorkloadError, match=r"events\.parquet: the Parquet data is cut short or damaged"):
        open_workload(path, None, tmp_path)

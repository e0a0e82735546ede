"""Files laid out as the kernel's admin guide gives them, for cgroup v2, v1 and the two together."""

import pytest

from memcurve_collector.containers import Cgroup, CgroupError
from tests.collector.watching import MIB

ID = "c0ffee" * 10 + "abcd"
SCOPE = f"system.slice/docker-{ID}.scope"
HEAP, SHMEM, ACTIVE, INACTIVE, KERNEL = 200 * MIB, 150 * MIB, 70 * MIB, 30 * MIB, 3 * MIB
USAGE = HEAP + SHMEM + ACTIVE + INACTIVE + KERNEL
V2 = {
    "memory.current": f"{USAGE}\n",
    "memory.stat": f"anon {HEAP}\nfile {SHMEM + ACTIVE + INACTIVE}\nkernel {KERNEL}\nsock 0\nshmem {SHMEM}\n"
    f"file_mapped {SHMEM}\nfile_dirty 4096\nanon_thp {2 * MIB}\nshmem_thp 0\ninactive_anon {HEAP + SHMEM}\n"
    f"active_anon 0\ninactive_file {INACTIVE}\nactive_file {ACTIVE}\nworkingset_refault_file 7\n",
    "cpu.stat": "usage_usec 2500000\nuser_usec 2000000\nsystem_usec 500000\nnr_periods 0\n",
    "io.stat": "998:16 rbytes=1000 wbytes=4000 rios=1 wios=4 dbytes=0 dios=0\n998:32 \n"
    "998:0 rbytes=24 wbytes=96 rios=1 wios=1 dbytes=50 dios=1\n",
    "cgroup.procs": "41\n",
    "init.scope/cgroup.procs": "40\n",
}
V1_MEMORY = {
    "memory.usage_in_bytes": f"{USAGE}\n",
    "memory.stat": f"cache 1\nrss 1\nshmem 1\ninactive_file 1\ntotal_cache {SHMEM + ACTIVE + INACTIVE}\n"
    f"total_rss {HEAP}\ntotal_rss_huge {2 * MIB}\ntotal_shmem {SHMEM}\ntotal_mapped_file {SHMEM}\n"
    f"total_inactive_file {INACTIVE}\ntotal_active_file {ACTIVE}\n",
    "cgroup.procs": "40\n41\n",
}
BLOCKS = "blkio.throttle.io_service_bytes_recursive"
V1_BLOCKS = {BLOCKS: "998:0 Read 1024\n998:0 Write 4096\n998:0 Sync 5120\n998:0 Total 5120\nTotal 5120\n"}
LAYOUTS = {
    "v2": (f"0::/{SCOPE}/init.scope", {"": {"cgroup.controllers": "cpu io memory"}, SCOPE: V2}),
    "v1": (
        f"5:memory:/docker/{ID}\n4:cpu,cpuacct:/docker/{ID}\n3:blkio:/docker/{ID}\n1:name=systemd:/docker/{ID}",
        {
            f"memory/docker/{ID}": V1_MEMORY,
            f"cpu,cpuacct/docker/{ID}": {"cpuacct.usage": "2500000000\n"},
            f"blkio/docker/{ID}": V1_BLOCKS,
        },
    ),
    "hybrid": (
        f"5:memory:/{SCOPE}\n0::/{SCOPE}",
        {f"memory/{SCOPE}": V1_MEMORY, f"unified/{SCOPE}": {name: V2[name] for name in ("cpu.stat", "io.stat")}},
    ),
}


def laid_out(root, membership, folders):
    for folder, files in folders.items():
        for name, content in files.items():
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / name).write_text(content)
    return Cgroup(root, membership, ID)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_figures(tmp_path, layout):
    cgroup = laid_out(tmp_path, *LAYOUTS[layout])
    memory, work = cgroup.memory(), cgroup.activity()
    assert (memory.heap_bytes, memory.shmem_bytes, memory.ram_bytes) == (HEAP, SHMEM, HEAP + SHMEM)
    assert (memory.page_cache_bytes, memory.working_set_bytes) == (ACTIVE + INACTIVE, USAGE - INACTIVE)
    assert (work.cpu_s, work.block_read_bytes, work.block_write_bytes) == (2.5, 1024, 4096)
    assert bool(work.block_note) == (layout == "v1")
    assert cgroup.pids() == [40, 41]


@pytest.mark.parametrize("layout", ["v1", "v2"])
def test_what_is_swapped_out_still_counts(tmp_path, layout):
    membership, folders = LAYOUTS[layout]
    if layout == "v1":
        swapped = {f"memory/docker/{ID}": V1_MEMORY | {"memory.stat": f"{V1_MEMORY['memory.stat']}total_swap {MIB}\n"}}
    else:
        stat = f"{V2['memory.stat']}swapcached {2 * MIB}\n"
        swapped = {SCOPE: V2 | {"memory.stat": stat, "memory.swap.current": f"{3 * MIB}\n"}}
    assert laid_out(tmp_path, membership, folders | swapped).memory().ram_bytes == HEAP + SHMEM + MIB


def test_what_passes_through_a_stacked_device_counts_once(tmp_path, monkeypatch):
    (tmp_path / "devices/998:0/slaves/sdb1").mkdir(parents=True)
    monkeypatch.setattr("memcurve_collector.containers._BLOCK_DEVICES", tmp_path / "devices")
    assert laid_out(tmp_path, *LAYOUTS["v2"]).activity().block_write_bytes == 4000


def test_a_controller_that_is_off_leaves_its_own_figures_unknown_and_no_others(tmp_path):
    cgroup = laid_out(tmp_path, *LAYOUTS["v2"])
    (tmp_path / SCOPE / "io.stat").unlink()
    work = cgroup.activity()
    assert (work.cpu_s, work.block_write_bytes) == (2.5, None) and "io.stat" in work.block_note


def test_a_v1_kernel_that_counts_no_device_does_not_read_as_no_io(tmp_path):
    membership, folders = LAYOUTS["v1"]
    silent = {"blkio": {BLOCKS: "Total 0\n"}, f"blkio/docker/{ID}": {BLOCKS: "Total 0\n"}}
    assert laid_out(tmp_path, membership, folders | silent).activity().block_write_bytes is None


@pytest.mark.parametrize("path", ["/", "/system.slice", f"/../{SCOPE}"])
def test_a_cgroup_that_is_not_the_containers_own_is_never_read(tmp_path, path):
    folders = {"root": {"cgroup.controllers": "memory", **V2}, "root/system.slice": V2, SCOPE: V2}
    laid_out(tmp_path, "", folders)
    with pytest.raises(CgroupError, match=r"docker-compose\.yml"):
        Cgroup(tmp_path / "root", f"0::{path}", ID).memory()

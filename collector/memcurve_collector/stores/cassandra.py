"""Cassandra by table. CQL gives whole MiB, so bytes come from the node's Jolokia agent where it has one."""

import json
import subprocess
import sys
from pathlib import Path

import httpx

from memcurve_analysis.samples import StoreSize
from memcurve_collector.watch import Store

_CQL = Path(__file__).with_name("cassandra_cql.py")
_JOLOKIA_USER = "memcurve"
_TIMEOUT_S = 30
_SSTABLES = "SSTables only, without the commit log and Cassandra's own keyspaces"


def read(name: str, store: Store) -> StoreSize:
    mebibytes, compacting = _over_cql(store)
    if not mebibytes:
        # With no sizes, a note would say that they are unknown.
        return StoreSize(service=name)
    notes = [_SSTABLES]
    if "jolokia" in store.ports:
        on_disk, in_memory = _metric(store, "TotalDiskSpaceUsed", "Count"), _metric(store, "MemtableLiveDataSize")
        sizes = {table: on_disk[table] for table in mebibytes}
        if unflushed := sum(in_memory[table] for table in mebibytes):
            notes.append(f"a lower bound, since memtables hold {unflushed} bytes more")
    else:
        sizes = {table: size << 20 for table, size in mebibytes.items()}
        notes.append("each table is rounded up to a whole MiB, and what is not yet flushed is left out")
    if compacting:
        notes.append("a compaction was running")
    return StoreSize(service=name, bytes=sizes, note="; ".join(notes))


def _over_cql(store: Store) -> tuple[dict[str, int], bool]:
    # Without -P, this module would be imported in place of the driver.
    command = [sys.executable, "-P", str(_CQL), store.host, str(store.ports["cql"])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=4 * _TIMEOUT_S)
    if done.returncode:
        raise ConnectionError(done.stderr.strip().rpartition("\n")[2])
    mebibytes, compacting = json.loads(done.stdout)
    return mebibytes, compacting


def _metric(store: Store, metric: str, attribute: str = "Value") -> dict[str, int]:
    beans = f"org.apache.cassandra.metrics:type=Table,keyspace=*,scope=*,name={metric}"
    reply = httpx.post(
        f"http://{store.host}:{store.ports['jolokia']}/jolokia/",
        json={"type": "read", "mbean": beans, "attribute": attribute},
        auth=(_JOLOKIA_USER, store.password),
        timeout=_TIMEOUT_S,
        trust_env=False,
    )
    answer = reply.raise_for_status().json()
    if answer["status"] != 200:
        raise ValueError(answer["error"])
    by_table = {}
    for bean, values in answer["value"].items():
        keys = dict(pair.split("=") for pair in bean.partition(":")[2].split(","))
        by_table[f"{keys['keyspace']}.{keys['scope']}"] = values[attribute]
    return by_table

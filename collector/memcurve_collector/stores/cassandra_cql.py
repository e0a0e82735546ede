"""`python cassandra_cql.py HOST PORT`: what the Cassandra probe asks over CQL, printed as JSON.

A process of its own, since the driver's event loop is a thread that no shutdown ends.
"""

import json
import sys

from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.policies import WhiteListRoundRobinPolicy

_OWN_KEYSPACES = ("system", "system_auth", "system_distributed", "system_schema", "system_traces")
_TABLES = "SELECT keyspace_name, table_name FROM system_schema.tables"
_MEBIBYTES = "SELECT keyspace_name, table_name, mebibytes FROM system_views.disk_usage"
_TASKS = "SELECT keyspace_name FROM system_views.sstable_tasks"
_TIMEOUT_S = 30


def _ask(host: str, port: int) -> tuple[dict[str, int], bool]:
    """Each table's MiB, and whether one is being compacted. Rows are not counted: that would scan every table."""
    profile = ExecutionProfile(WhiteListRoundRobinPolicy([host]), request_timeout=_TIMEOUT_S)
    cluster = Cluster(
        [host],
        port=port,
        protocol_version=4,
        execution_profiles={EXEC_PROFILE_DEFAULT: profile},
        connect_timeout=_TIMEOUT_S,
        control_connection_timeout=_TIMEOUT_S,
        schema_metadata_enabled=False,
        token_metadata_enabled=False,
    )
    with cluster:
        session = cluster.connect()
        tables = [tuple(row) for row in session.execute(_TABLES) if row.keyspace_name not in _OWN_KEYSPACES]
        used = {(keyspace, table): size for keyspace, table, size in session.execute(_MEBIBYTES)}
        compacting = any(row.keyspace_name not in _OWN_KEYSPACES for row in session.execute(_TASKS))
    return {".".join(table): used[table] for table in tables}, compacting


if __name__ == "__main__":
    print(json.dumps(_ask(sys.argv[1], int(sys.argv[2]))))

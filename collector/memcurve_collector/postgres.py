"""A PostgreSQL database by table, index and WAL."""

from urllib.parse import quote

import psycopg

from memcurve_analysis.samples import DatabaseServer, DatabaseSize

# Partitions count toward their table or index, or 10,000 agents would make 60,000 rows of each reading.
_RELATIONS = """
    SELECT c.relkind = 'i', n.nspname || '.' || whole.relname, sum(pg_catalog.pg_table_size(c.oid))::bigint
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_class whole ON whole.oid = coalesce(pg_catalog.pg_partition_root(c.oid)::oid, c.oid)
    JOIN pg_catalog.pg_namespace n ON n.oid = whole.relnamespace
    WHERE c.relkind IN ('r', 'm', 'i') AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
    GROUP BY 1, 2
"""
_DATABASE = "SELECT pg_catalog.pg_database_size(pg_catalog.current_database())"
_WAL = "SELECT coalesce(sum(size), 0) FROM pg_catalog.pg_ls_waldir()"
# Settings of free text can hold passwords, as primary_conninfo and archive_command do.
_SETTINGS = """
    SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings
    WHERE source NOT IN ('default', 'override', 'client', 'session') AND setting IS DISTINCT FROM boot_val
        AND (vartype <> 'string' OR name IN ('default_text_search_config', 'shared_preload_libraries'))
    ORDER BY name
"""
_EXTENSIONS = "SELECT extname, extversion FROM pg_catalog.pg_extension ORDER BY extname"
_NO_WAL = "the database's role may not see the WAL; grant it pg_monitor"


def describe_server(connection: psycopg.Connection) -> DatabaseServer:
    return DatabaseServer(
        version=connection.info.parameter_status("server_version") or "unknown",
        extensions=dict(connection.execute(_EXTENSIONS).fetchall()),
        settings=dict(connection.execute(_SETTINGS).fetchall()),
    )


def database_size(url: str, password: str | None) -> DatabaseSize:
    """Connects for this reading alone, since a connection is a process in the RAM of the system under test."""
    try:
        with psycopg.connect(url, password=password, connect_timeout=10, autocommit=True) as connection:
            connection.execute("SET lock_timeout = '30s'; SET statement_timeout = '4min'")
            # A relation that is dropped meanwhile has no size.
            relations = [row for row in connection.execute(_RELATIONS) if row[2] is not None]
            size = DatabaseSize.model_validate(
                {
                    "bytes": connection.execute(_DATABASE).fetchall()[0][0],
                    "tables": {name: size for is_index, name, size in relations if not is_index},
                    "indexes": {name: size for is_index, name, size in relations if is_index},
                    "server": describe_server(connection),
                }
            )
            try:
                size.wal_bytes = int(connection.execute(_WAL).fetchall()[0][0])
            except psycopg.errors.InsufficientPrivilege:
                size.note = _NO_WAL
            return size
    except psycopg.ProgrammingError as error:
        # With no code from the server it is about the URL, which it would quote with any password in it.
        said = str(error) if error.sqlstate else "its URL is malformed; write postgresql://USER@HOST:PORT/NAME"
    except (psycopg.Error, UnicodeError) as error:
        said = str(error)
    if password:
        said = said.replace(password, "***").replace(quote(password, safe=""), "***")
    return DatabaseSize(note=f"the database cannot be read: {' '.join(said.split())}")

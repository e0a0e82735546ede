"""`python -m tests.adapters.diagrams` writes docs/schemas.md, from the databases that the code creates."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.wire import Event
from memcurve_results.database import Database
from tests.adapters.in_process import POSTGRES, SQLITE, opened, running_postgres
from tests.adapters.serving import event

PAGE = Path(__file__).parents[2] / "docs/schemas.md"
_OPENING = """\
# Schemas

The SQL [storage designs](storage-designs.md) at their default settings, and the [results](results.md) database.
`make schemas` writes this page by creating each database and reading its catalogue, and a test fails if they differ.
"""
_SQLITE_TABLES = """
SELECT name, sql FROM sqlite_master AS own WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND NOT EXISTS (
    SELECT 1 FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%' AND own.name GLOB name || '_*'
) ORDER BY name
"""
_POSTGRES_COLUMNS = """
SELECT attrelid::regclass::text, typname, attname, coalesce(attnum = ANY(conkey), false), pg_get_expr(adbin, adrelid)
FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid JOIN pg_type ON pg_type.oid = atttypid
LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND attnum > 0 ORDER BY 1, attnum
"""
_POSTGRES_INDEXES = "SELECT indexname, tablename, indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"


def page(scratch):
    sections = [_OPENING]
    with running_postgres(scratch / "postgres") as server:
        for name in (*SQLITE, *POSTGRES):
            (folder := scratch / name).mkdir()
            with opened(name, folder, server if name in POSTGRES else None) as memory:
                memory.store("a", [Event(**event("e", "text"))])
                found = _read_postgres(memory) if name in POSTGRES else _read_sqlite(*folder.glob("*.db"))
            sections.append(_section(name, packaged_systems()[name].summary, *found))
    with Database.at(scratch / "results.sqlite"):
        about = "As its migrations make it in SQLite. PostgreSQL has the same tables, and the dashboards' views."
        sections.append(_section("The results database", about, *_read_sqlite(scratch / "results.sqlite")))
    return "\n".join(sections)


def _read_sqlite(path):
    """Each table's columns, the links between tables, and the indexes."""
    tables, links, indexes = {}, [], []
    with closing(sqlite3.connect(path)) as database:
        for table, sql in database.execute(_SQLITE_TABLES).fetchall():
            columns = database.execute("SELECT type, name, pk FROM pragma_table_info(?)", [table]).fetchall()
            tables[table] = [f"{kind or 'TEXT'} {name}{' PK' if key else ''}" for kind, name, key in columns]
            keys = [name for _, name, key in columns if key]
            for parent, column in database.execute('SELECT "table", "from" FROM pragma_foreign_key_list(?)', [table]):
                links.append(f"{parent} ||--{'o|' if keys == [column] else 'o{'} {table} : {column}")
            if sql.startswith("CREATE VIRTUAL"):
                indexes.append((table, table, " ".join(sql.partition("USING ")[2].split())))
            for index, unique in database.execute('SELECT name, "unique" FROM pragma_index_list(?)', [table]):
                names = [name for (name,) in database.execute("SELECT name FROM pragma_index_info(?)", [index])]
                indexes.append((index, table, f"{'unique ' if unique else ''}btree ({', '.join(names)})"))
    return tables, links, sorted(indexes)


def _read_postgres(memory):
    tables = {}
    for table, kind, name, is_key, derived in memory.execute(_POSTGRES_COLUMNS):
        column = f"{kind} {name}" + (" PK" if is_key else "") + (f' "{derived}"' if derived else "")
        tables.setdefault(table, []).append(column)
    indexes = [
        (index, table, ("unique " if "UNIQUE" in sql else "") + sql.partition("USING ")[2])
        for index, table, sql in memory.execute(_POSTGRES_INDEXES)
    ]
    return tables, [], indexes


def _section(title, about, tables, links, indexes):
    lines = [f"## {title}", "", about, "", "```mermaid", "erDiagram"]
    for table, columns in tables.items():
        lines += [f"    {table} {{", *(f"        {column}" for column in columns), "    }"]
    lines += [*(f"    {link}" for link in links), "```", "", "| index | table | definition |", "| --- | --- | --- |"]
    return "\n".join([*lines, *(f"| `{index}` | `{table}` | `{how}` |" for index, table, how in indexes), ""])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        PAGE.write_text(page(Path(folder)))

from memcurve_adapters.designs.sqlite_text import SqliteText


class SqliteFts(SqliteText):
    """FTS5 alone."""

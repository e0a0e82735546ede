from memcurve_adapters.designs.sqlite import SqliteText


class SqliteFts(SqliteText):
    """FTS5 alone."""

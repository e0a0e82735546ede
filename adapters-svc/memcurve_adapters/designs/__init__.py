"""What the file, SQLite and PostgreSQL systems share, by design."""

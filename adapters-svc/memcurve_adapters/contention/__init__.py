"""Lost updates: processes that read, change and write one counter, on each storage family."""

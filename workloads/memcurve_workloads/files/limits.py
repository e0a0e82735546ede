"""The stated limits on a workload's files. docs/own-data.md lists them."""

TEXT_CHARACTERS = 4_000_000
"""Of an event, a question, or any other value that is kept."""
ROW_CHARACTERS = 16_000_000
"""Of a row of CSV, on however many lines."""
ITEM_CHARACTERS = 100_000_000
"""Of an item of JSON, which may be a whole conversation."""
ITEM_VALUES = 5_000_000
"""Held in memory at once. An empty value takes 30 times the room there that it takes in a file."""
NESTING = 200
FILE_BYTES = 32 * 10**9
"""Of a file, or of all those in a folder or an archive."""
FILES = 200_000
"""In a folder or an archive. Their list is held in memory."""
WORKBOOK_BYTES = 10**9
"""Unpacked. Lower, since a workbook's table of texts is held in memory."""
WORKBOOK_ROW_VALUES = 100_000
"""A full row has 16,384 cells, each of a few XML elements."""
PACKING_RATIO = 200
ANY_RATIO_UP_TO_BYTES = 100 * 10**6

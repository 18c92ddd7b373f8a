"""How large a table may be. Each limit is far above real use, and refuses a runaway file."""

MAX_COLUMNS = 16_384
MAX_LINE_CHARACTERS = 10_000_000  # also of one file in a folder of texts
MAX_JSON_CHARACTERS = 100_000_000  # of one value, which is held in memory whole
MAX_UNPACKED_BYTES = 500_000_000  # of a workbook
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_SHEET_CELLS = 5_000_000  # of a sheet in which under one cell in a hundred is filled

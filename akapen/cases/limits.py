"""How much data is accepted. The size of a file is limited in `akapen.files`."""

MAX_CASES = 1_000_000
MAX_CASE_CHARS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_DEPTH = 32
MAX_UNPACKED_BYTES = 512_000_000
HEADER_ROWS = 50
"""The header is looked for in this many filled rows."""

TOO_MANY = f"has more than the limit of {MAX_CASES:,} cases"
TOO_LONG = f"the case is longer than the limit of {MAX_CASE_CHARS:,} characters"
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

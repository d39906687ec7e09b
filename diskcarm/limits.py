"""Input past one of these is refused."""

MAX_COLUMNS = 2_000
MAX_CLASSES = 1_000
MAX_CELL_BYTES = 16 * 2**20

MIN_MEMORY = 256 * 2**20
FILE_MEMORY = 384 * 2**20
"""The least with which Arrow's buffers for a large data file fit as well."""

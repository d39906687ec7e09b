"""From a source to bitmaps on disk: the scan, column roles, cuts, items, and running a pass."""

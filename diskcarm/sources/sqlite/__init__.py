"""Reading SQLite files. `source` is the way in."""

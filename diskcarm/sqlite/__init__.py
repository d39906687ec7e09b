"""Opening SQLite files, and writing tables that appear whole and replace only our own."""

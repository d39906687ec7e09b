"""Data files as rows: one reader a format, and one place that decides what a column is."""

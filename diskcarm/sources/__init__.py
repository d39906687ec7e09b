"""Tables, queries, files and frames, read as blocks of cells."""

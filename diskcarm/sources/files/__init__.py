"""Data files as rows. Each format has a reader, and `survey` decides the columns' types."""

"""The public functions: wiring from a source, through the stages, to the store."""

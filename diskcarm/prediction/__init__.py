"""Applying a model to new rows, one or many, and explaining its answers."""

"""Writing large tables so that they appear whole: imports and predictions."""

"""How good a classifier is on cases that it did not learn from."""

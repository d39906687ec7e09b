"""From a column's class counts to its cuts and items."""

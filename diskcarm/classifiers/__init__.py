"""CBA's M1 and M2, CMAR and scorecards: building a classifier from cases, and applying it."""

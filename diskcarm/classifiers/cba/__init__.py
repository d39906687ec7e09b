"""CBA-CB, the classifier builder: M1 and M2."""

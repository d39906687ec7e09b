"""CMAR as Coenen's LUCS-KDD programs run it."""

"""A model as SQL, PMML, JSON or an HTML report."""

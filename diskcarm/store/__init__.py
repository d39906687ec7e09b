"""Models, evaluations and runs in the `carm_*` tables of a SQLite file. See `store.Store`."""

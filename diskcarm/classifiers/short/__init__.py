"""Short CBA and CMAR classifiers, for `--max-rules`. `fit` is the way in."""

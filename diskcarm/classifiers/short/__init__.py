"""Short CBA and CMAR classifiers, for `--max-rules`. Start at `shorten.build_short`."""

"""CBA-RG (Liu, Hsu and Ma, KDD 1998): candidates, counting and pruning, level by level."""

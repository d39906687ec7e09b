"""The parts of the benchmark: its tables, its stopwatch, and the other programs."""

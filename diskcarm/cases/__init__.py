"""From a source to cases in scratch: the scan, column roles, splits, samples and bitmaps."""

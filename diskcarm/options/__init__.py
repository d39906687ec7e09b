"""The one table of options, and the checked settings that are made from it."""

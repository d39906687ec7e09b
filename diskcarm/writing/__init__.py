"""The tables that commands write: imported files and predictions."""

"""Scorecards: a few short rules that each add points to classes."""

"""The calendar as a pattern, for targets that cannot ask whether a date exists."""

LEAP_YEAR = "..(?:0[48]|[2468][048]|[13579][26])|(?:[2468][048]|[13579][26])00"
CALENDAR_DAY = (
    "....-(?:0[1-9]|1[0-2])-(?:0[1-9]|1.|2[0-8])|....-(?:0[13-9]|1[0-2])-(?:29|30)"
    f"|....-(?:0[13578]|1[02])-31|(?:{LEAP_YEAR})-02-29"
)
"""Matches the start of a text that fits `values.DATE`, if its month has that day."""

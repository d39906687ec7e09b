"""Finding passwords in text, also in connection strings that are too mistyped to parse."""

import re

HIDDEN = "***"

_UP_TO_HOST = r"(?!password@host) (?:(?!://).){0,999} (?=@)"
"""A password may hold any character, so it runs to the last @ before the next URL."""

_BARE_USER = r"(?<![^\s'\"=/\\]) [\w.-]{2,99} : (?! (?:[\w+]+:)* [/\\] )"
"""Of `user:password@host` with no scheme."""

_VALUE = r"""(?:
      (?P<quote>\\?["']) (?:\\.|.){0,999}? (?P=quote) (?!\w) | \{ .{0,999}? \} (?!\w)
    | [^;\n]{1,99} (?= ;\s*\w[\w ]*= )                   # ODBC allows spaces
    | (?: (?! ["'] [;,:.)]? (?:\s|$) | &\w+= ) \S )+     # not the quote that ends a message's name
)"""

_PASSWORDS = [
    re.compile(f"({before}){secret}", re.IGNORECASE | re.VERBOSE)
    for before, secret in (
        (r"(?: :/+ | (?<![\w/])// ) [^\s:/]* :", _UP_TO_HOST),  # a path makes one slash of two
        (r"(?:thin|oci): \w+ /", _UP_TO_HOST),
        (_BARE_USER, r"(?!password@host) \S+ (?=@)"),
        (r"(?:password|passwd|pwd|passphrase) (?: \s*=\s* | %3D | [\"']:\s*(?=[\"']) )", _VALUE),
        (r"[?&;\s] (?:\w+_)? (?:pass|secret|token|api_?key|access_?key) =", _VALUE),
    )
]
_SQL_TEXT = re.compile(r"'(?:[^']|'')*'|--.*|/\*(?s:.*?)\*/")


def scrubbed(text: str) -> str:
    """The text with *** for each password."""
    for password in _PASSWORDS:
        text = password.sub(rf"\1{HIDDEN}", text)
    return text


def scrubbed_sql(query: str) -> str:
    """Only in strings and comments, as for dblink, since `password = 1` may test a column."""
    return _SQL_TEXT.sub(lambda found: scrubbed(found[0]), query)

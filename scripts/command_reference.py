"""Write docs/commands.md from the commands' own help."""

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from diskcarm.cli.command import OWN, Command
from diskcarm.cli.group import COMMANDS, diskcarm

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
OPENING = """\
# Commands

<!-- Written by scripts/command_reference.py from the commands' help. -->

Results go to standard output; progress, logs and errors go to standard error. A `SHARE` is written
`1%` or `0.01`. [Scheduling](scheduling.md) has the exit statuses, and how to give options by
variable or file.
"""

Record = tuple[str, str]


def page() -> str:
    root = click.Context(diskcarm, info_name="diskcarm", **diskcarm.context_settings)
    contexts = [
        click.Context(diskcarm.get_command(root, name) or diskcarm, root, name) for name in COMMANDS
    ]
    sections = [_sections(context) for context in contexts]
    uses = Counter(heading for each in sections for heading in each if heading != OWN)
    shared = {
        heading: max((each.get(heading, []) for each in sections), key=len)
        for heading, count in uses.items()
        if count > 1
    }
    lines = [OPENING, " · ".join(f"[{name}](#{name})" for name in COMMANDS), ""]
    for context in contexts:
        lines += _command(context, shared)
    lines += ["## Shared options", ""]
    for heading, records in shared.items():
        title, _, remark = heading.partition(" (")
        lines += [
            f"### {title}",
            "",
            *([_escaped(remark[:-1].capitalize()) + ".", ""] * bool(remark)),
        ]
        lines += _table(records)
    return "\n".join(lines)


def _sections(context: click.Context) -> dict[str, list[Record]]:
    assert isinstance(context.command, Command)
    return context.command.sections(context)


def _command(context: click.Context, shared: dict[str, list[Record]]) -> Iterator[str]:
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    yield from (f"## {context.info_name}", "", f"`{usage}`", "")
    for paragraph in inspect.cleandoc(context.command.help or "").split("\n\n"):
        if paragraph.startswith("\b"):
            yield from ("```text", *map(str.strip, paragraph.splitlines()[1:]), "```", "")
        else:
            yield from (_escaped(paragraph), "")
    own, links = [], []
    for heading, records in _sections(context).items():
        common = [record for record in records if record in shared.get(heading, ())]
        own += [record for record in records if record not in common]
        if common:
            title = heading.partition(" (")[0]
            flags = ", ".join(f"`{flag.split()[0]}`" for flag, _ in common)
            only = f" ({flags})" if len(common) < len(shared[heading]) else ""
            links.append(f"[{title}](#{title.lower().replace(' ', '-')}){only}")
    yield from _table(own)
    yield from (f"Shared options: {', '.join(links)}.", "")


def _table(records: Iterable[Record]) -> Iterator[str]:
    yield from ("| option | meaning |", "|---|---|")
    for flag, meaning in records:
        cells = f"`{flag}`", _escaped(re.sub(r" +\[", " [", meaning))
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield ""


def _escaped(text: str) -> str:
    return re.sub(r"([\\*<])", r"\\\1", text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

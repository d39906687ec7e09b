"""What every command has: options under headings, their defaults, --json, --quiet and --config."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from diskcarm.cli.group import COMMANDS, diskcarm
from diskcarm.cli.output import log, logging_to_stderr
from diskcarm.errors import InputError, find_name
from diskcarm.paths import same_file

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

OWN, GENERAL = "Options", "General"
_CONFIG, _CONFIG_FILE, _PASSED_OVER = "diskcarm.config", "diskcarm.file", "diskcarm.passed_over"

SYNONYMS = {
    "--name": ("--model",),
    "--key": ("--row", "--id", "--case", "--case-id", "--rowid"),
    "--ignore": ("--exclude", "--without", "--forbid"),
    "--require": ("--with", "--include", "--using"),
    "--limit": ("--top", "-n"),
    "--top": ("--limit", "-k"),
    "--csv": ("--format",),
    "--out": ("-o", "--file"),
    "--threads": ("--jobs", "--workers", "-j"),
}
"""What people try for an option, where its spelling would not lead to it."""

NEVER_SHARED = ("replace", "append", "keep", "out", "import table")
"""Options that choose what is overwritten or deleted. A setting must name their command."""


class Option(click.Option):
    """An option that is None unless given: by a flag, else a variable, else the TOML file."""

    def __init__(
        self,
        *arguments: Any,
        heading: str = OWN,
        commas: bool = False,
        typed_only: bool = False,
        **attributes: Any,
    ) -> None:
        super().__init__(*arguments, **attributes)
        self.heading = heading
        self.commas = commas
        """Whether one value may list several, with `\\,` for a comma inside one."""
        self.key = None if typed_only else max(self.opts, key=len).lstrip("-")
        """Its name in the TOML file; None if only the command line may set it."""

    def consume_value(self, ctx: click.Context, opts: Any) -> tuple[Any, Any]:
        value, source = super().consume_value(ctx, opts)
        if source is click.core.ParameterSource.COMMANDLINE:
            return self._split(value) if self.commas else value, source
        preset = self._preset(ctx) if self.key else None
        if preset is None:
            return value, source
        if self.multiple and not isinstance(preset, list):
            preset = self._split([preset]) if self.commas else [preset]
        elif isinstance(preset, list) and not self.multiple:
            raise InputError(f"{self.key!r} in the --config file takes one value, not a list")
        return preset, click.core.ParameterSource.ENVIRONMENT

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        value = super().process_value(ctx, value)
        return None if value == () else value

    def _preset(self, ctx: click.Context) -> Any:
        command, key = ctx.command.name, str(self.key)
        own_table, top = ctx.meta.get(_CONFIG, ({}, {}))
        own = _variable(f"{command}_{key}"), own_table.get(key)
        shared = _variable(key), top.get(key)
        if key not in NEVER_SHARED and f"{command} {key}" not in NEVER_SHARED:
            return _first(own[0], shared[0], own[1], shared[1])
        if _first(*own) is None and _first(*shared) is not None:
            ctx.meta.setdefault(_PASSED_OVER, []).append(key)
        return _first(*own)

    @staticmethod
    def _split(values: Sequence[str]) -> list[str]:
        parts = (part for value in values for part in re.split(r"(?<!\\),", value))
        return [part.replace("\\,", ",") for part in parts if part]


def _variable(name: str) -> str | None:
    return os.environ.get(f"DISKCARM_{name}".upper().replace("-", "_")) or None


def _first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


class Command(click.Command):
    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += [
            Option(["--json", "as_json"], is_flag=True, heading=GENERAL, help="Answer in JSON."),
            Option(
                ["-q", "--quiet"], is_flag=True, heading=GENERAL, help="Only results and errors."
            ),
            Option(
                ["--config"],
                metavar="FILE",
                heading=GENERAL,
                is_eager=True,
                expose_value=False,
                callback=_read_config,
                help="Take options from a TOML file.",
            ),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            own = (name for parameter in self.params for name in parameter.opts)
            for meant in (name for name in own if error.option_name in SYNONYMS.get(name, ())):
                message = f"No such option {error.option_name!r}. Did you mean {meant!r}?"
                raise click.UsageError(message, ctx) from None
            raise
        except click.UsageError as error:
            message = error.format_message()
            if message.startswith("Got unexpected extra"):
                message += "; a model, table or column is given by an option, such as --name."
            raise click.UsageError(message, ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        with logging_to_stderr(quiet=ctx.params.pop("quiet")):
            for key in ctx.meta.get(_PASSED_OVER, ()):
                log.warning(
                    "%s does not take --%s from a setting that all commands share;"
                    " type it, or set it under [%s]",
                    *(self.name, key, self.name),
                )
            out, config = ctx.params.get("out"), ctx.meta.get(_CONFIG_FILE)
            if out and config and same_file(out, config):
                raise InputError(f"--out {out!r} would overwrite the --config file; name another")
            return super().invoke(ctx)

    def sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """The help of the options, by heading."""
        sections: dict[str, list[tuple[str, str]]] = {OWN: []}
        for parameter in self.get_params(ctx):
            if record := isinstance(parameter, click.Option) and parameter.get_help_record(ctx):
                unplaced = GENERAL if "--help" in parameter.opts else OWN
                sections.setdefault(getattr(parameter, "heading", unplaced), []).append(record)
        return {heading: records for heading, records in sections.items() if records}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, records in self.sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def command(name: str | None = None, **attributes: Any) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of a function, which also gets `as_json`."""
    return click.command(name, cls=Command, **attributes)


def option(*names: str, **attributes: Any) -> Decorator[Any]:
    return click.option(*names, cls=Option, **attributes)


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _read_config(ctx: click.Context, parameter: click.Parameter, path: str | None) -> None:
    """Keep the file's values for this command: its own table, and the top-level keys."""
    if path is None:
        return
    try:
        document = tomllib.loads(Path(path).read_text("utf-8"))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read --config {path!r}: {cause}") from error
    keys = {name: _keys(diskcarm.get_command(ctx, name)) for name in COMMANDS}
    tables = {name: part for name, part in document.items() if isinstance(part, dict)}
    top = {name: value for name, value in document.items() if name not in tables}
    own: dict[str, Any] = {}
    shared = dict(_checked(top, sorted(set().union(*keys.values())), f"diskcarm (see {path!r})"))
    for name, table in tables.items():
        name = find_name(name, COMMANDS, "command", f"diskcarm (see {path!r})")
        values = dict(_checked(table, keys[name], f"diskcarm {name} (see {path!r})"))
        own |= values if name == ctx.command.name else {}
    ctx.meta[_CONFIG], ctx.meta[_CONFIG_FILE] = (own, shared), path


def _keys(of: click.Command | None) -> list[str]:
    keys = (getattr(parameter, "key", None) for parameter in (of.params if of else ()))
    return [key for key in keys if key and key != "config"]


def _checked(table: dict[str, Any], known: list[str], place: str) -> Iterator[tuple[str, Any]]:
    """Values as they would be typed, so that one set of checks serves all three ways."""
    for key, value in table.items():
        if isinstance(value, dict):
            value = ",".join(f"{label}={cost}" for label, cost in value.items())
        typed = list(map(str, value)) if isinstance(value, list) else str(value)
        yield find_name(key.replace("_", "-"), known, "option", place), typed

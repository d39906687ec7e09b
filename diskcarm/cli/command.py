"""What every command has: options under headings, their defaults, --json, --quiet and --config."""

import os
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import click
from click.core import ParameterSource

from diskcarm.cli.group import COMMANDS, diskcarm
from diskcarm.cli.output import log, logging_to_stderr
from diskcarm.errors import InputError, find_name
from diskcarm.options.settings import checked_value
from diskcarm.options.table import OPTIONS, StoredTestOptions, options_in
from diskcarm.paths import same_file

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

OWN, GENERAL = "Options", "General"
_CONFIG_FILE, _SHARED = "diskcarm.file", "diskcarm.shared"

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


class _Repeated(click.types.StringParamType):
    envvar_list_splitter = "\0"  # so a variable holds one value, which may have spaces


class CommandOption(click.Option):
    """An option that is None unless given: by a flag, else a variable, else the TOML file."""

    def __init__(
        self,
        *arguments: Any,
        heading: str = OWN,
        commas: bool = False,
        typed_only: bool = False,
        **attributes: Any,
    ) -> None:
        if attributes.get("multiple"):
            attributes["type"] = _Repeated()
        super().__init__(*arguments, **attributes)
        self.heading = heading
        self.commas = commas
        """Whether one value may list several, with `\\,` for a comma inside one."""
        self.key = None if typed_only else max(self.opts, key=len).lstrip("-")
        """Its name in the TOML file; None if only the command line may set it."""

    def is_shared(self, command: str | None) -> bool:
        """Whether a variable or key for all commands may set it."""
        return self.key not in NEVER_SHARED and f"{command} {self.key}" not in NEVER_SHARED

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        value = super().process_value(ctx, value)
        if self.commas and value:
            parts = (part for each in value for part in re.split(r"(?<!\\),", each))
            value = tuple(part.replace("\\,", ",") for part in parts if part)
        return None if value == () else value


def _variable(*parts: str | None) -> str:
    return "_".join(["diskcarm", *map(str, parts)]).upper().replace("-", "_")


def _applies(name: str, given: dict[str, Any]) -> bool:
    """Whether an option has a use with the algorithm of a call, which may learn nothing."""
    if "algorithm" not in given or name not in OPTIONS or name in options_in(StoredTestOptions):
        return True
    algorithm = checked_value("algorithm", given["algorithm"] or OPTIONS["algorithm"].default)
    return given["target"] is not None and algorithm in OPTIONS[name].algorithms


class Command(click.Command):
    def __init__(self, *arguments: Any, first: Sequence[str] = (), **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.first = first
        """The flags that a newcomer needs, which the help shows before all others."""
        self.params += [
            CommandOption(
                ["--json", "as_json"], is_flag=True, heading=GENERAL, help="Answer in JSON."
            ),
            CommandOption(
                ["-q", "--quiet"], is_flag=True, heading=GENERAL, help="Only results and errors."
            ),
            CommandOption(
                ["--config"],
                metavar="FILE",
                heading=GENERAL,
                is_eager=True,
                expose_value=False,
                callback=_read_config,
                help="Take options from a TOML file.",
            ),
        ]
        self.settable = {
            it.key: it for it in self.params if isinstance(it, CommandOption) and it.key
        }
        for key, option in self.settable.items():
            shared = [_variable(key)] if option.is_shared(self.name) else []
            option.envvar = [_variable(self.name, key), *shared]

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
            given = dict(ctx.params)
            for key, option in self.settable.items():
                self._pass_over(ctx, key, option, given)
            out, config = ctx.params.get("out"), ctx.meta.get(_CONFIG_FILE)
            if out and config and same_file(out, config):
                raise InputError(f"--out {out!r} would overwrite the --config file; name another")
            return super().invoke(ctx)

    def _pass_over(
        self, ctx: click.Context, key: str, option: CommandOption, given: dict[str, Any]
    ) -> None:
        """Leave out a variable or key that is meant for other calls."""
        name = str(option.name)
        source = ctx.get_parameter_source(name)
        is_set_for_all = os.environ.get(_variable(key)) or key in ctx.meta.get(_SHARED, ())
        if source is ParameterSource.DEFAULT and is_set_for_all and not option.is_shared(self.name):
            log.warning(
                "%s does not take --%s from a setting that all commands share;"
                " type it, or set it under [%s]",
                *(self.name, key, self.name),
            )
        if source is not ParameterSource.COMMANDLINE and not _applies(name, given):
            ctx.params[name] = None

    def sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """The help of the options, by heading."""
        sections: dict[str, list[tuple[str, str]]] = {OWN: []}
        for parameter in self.get_params(ctx):
            if record := isinstance(parameter, click.Option) and parameter.get_help_record(ctx):
                unplaced = GENERAL if "--help" in parameter.opts else OWN
                sections.setdefault(getattr(parameter, "heading", unplaced), []).append(record)
        return {heading: records for heading, records in sections.items() if records}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = self.sections(ctx)
        by_flag = {record[0].split()[0]: record for some in sections.values() for record in some}
        first = [by_flag[name] for name in self.first]
        for heading, records in [("Start with", first), *sections.items()]:
            if records := [it for it in records if records is first or it not in first]:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)


def command(name: str | None = None, **attributes: Any) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of a function, which also gets `as_json`."""
    return click.command(name, cls=Command, **attributes)


def option(*names: str, **attributes: Any) -> Decorator[Any]:
    return click.option(*names, cls=CommandOption, **attributes)


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _read_config(ctx: click.Context, parameter: click.Parameter, path: str | None) -> None:
    """Make the file's values this command's defaults: the top-level keys, then its own table."""
    if path is None:
        return
    try:
        document = tomllib.loads(Path(path).read_text("utf-8"))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read --config {path!r}: {cause}") from error
    commands = {name: cast(Command, diskcarm.get_command(ctx, name)) for name in COMMANDS}
    keys = {name: sorted(each.settable.keys() - {"config"}) for name, each in commands.items()}
    tables = {name: part for name, part in document.items() if isinstance(part, dict)}
    top = {name: value for name, value in document.items() if name not in tables}
    shared = _by_key(top, sorted(set().union(*keys.values())), f"diskcarm (see {path!r})")
    options, values = commands[str(ctx.command.name)].settable, {}
    for key in shared.keys() & options.keys():
        if options[key].is_shared(ctx.command.name):
            values[key] = shared[key]
    for name, table in tables.items():
        name = find_name(name, COMMANDS, "command", f"diskcarm (see {path!r})")
        own = _by_key(table, keys[name], f"diskcarm {name} (see {path!r})")
        values |= own if name == ctx.command.name else {}
    ctx.default_map = {
        str(options[key].name): _as_typed(values[key], options[key]) for key in values
    }
    ctx.meta[_CONFIG_FILE], ctx.meta[_SHARED] = path, shared


def _by_key(table: dict[str, Any], known: list[str], place: str) -> dict[str, Any]:
    return {find_name(key.replace("_", "-"), known, "option", place): table[key] for key in table}


def _as_typed(value: Any, option: CommandOption) -> str | list[str]:
    """So that one set of checks serves flags, variables and the file."""
    if isinstance(value, dict):
        value = ",".join(f"{label}={cost}" for label, cost in value.items())
    if not isinstance(value, list):
        return [str(value)] if option.multiple else str(value)
    if not option.multiple:
        raise InputError(f"{option.key!r} in the --config file takes one value, not a list")
    return [str(each).replace(",", "\\,") if option.commas else str(each) for each in value]

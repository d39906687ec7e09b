"""The list of commands. Each is imported when it is asked for."""

from importlib import import_module
from typing import Any

import click

from diskcarm import __version__
from diskcarm.errors import find_name

COMMANDS = (
    *("import", "fit", "mine", "evaluate", "rules", "predict", "check", "explain"),
    *("export", "report", "models", "diff", "use", "drop", "lucs"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = "import_file" if cmd_name == "import" else cmd_name
        found: click.Command = getattr(import_module(f"diskcarm.cli.{name}"), name)
        return found

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        find_name(args[0], COMMANDS, "command", "diskcarm")
        return super().resolve_command(ctx, args)


@click.group(
    cls=Commands,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def diskcarm(context: click.Context) -> None:
    """Mine class association rules, and classify with them, on tables larger than RAM.

    \b
      diskcarm fit orders.csv --target returned
      diskcarm rules orders.db

    'diskcarm COMMAND --help' lists a command's options. Each may also come from a variable such
    as DISKCARM_MEMORY, or from a TOML file named by --config.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())

"""`rules`."""

from typing import Any

from diskcarm.cli import options
from diskcarm.cli.command import command, option
from diskcarm.errors import InputError


@command()
@options.db
@options.model
@option("--all", is_flag=True, help="Every mined rule, not only the classifier's.")
@option("--class", "classes", metavar="VALUE", multiple=True, help="Only this class. Repeatable.")
@options.columns_option("--column", "columns", help="Only rules that use all of these.")
@option("--min-confidence", metavar="SHARE", help="Only rules that are right this often, as 80%.")
@option("--min-lift", metavar="X", help="Only rules with this much lift.")
@option(
    "--sort",
    metavar="BY",
    help="confidence, lift, support, cases, chi_squared or length. Default: position.",
)
@option("--limit", metavar="N", help="Only the first N.")
@option("--csv", "as_csv", is_flag=True, help="Answer in CSV.")
@options.wait
def rules(
    db: str,
    name: str | None,
    version: int | None,
    all: bool,
    wait: str | None,
    as_csv: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """List a model's rules.

    A rule's cases are the training rows that match it. Its confidence is the share of them that
    have its class, and its lift is that share over the class's share of all rows.

    \b
      diskcarm rules shop.db --name orders --all --class yes --sort lift --limit 10
    """
    from diskcarm.api.rules import listed_model
    from diskcarm.cli.rule_listing import show_rules
    from diskcarm.export.listing import choose

    if as_csv and as_json:
        raise InputError("give --csv or --json, not both")
    model = listed_model(db, name, version, wait, all)
    show_rules(model, choose(model, all, **filters), all, as_json, as_csv)

"""Create the store's tables and views."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    for part in "tables", "views":
        script = Path(__file__).with_name(f"{revision}_{part}.sql").read_text(encoding="utf-8")
        # One at a time, because `executescript` would commit the transaction.
        for statement in script.split(";\n\n"):
            op.get_bind().exec_driver_sql(statement)

from tests.cli.calling import call  # noqa: F401

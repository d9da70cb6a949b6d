import pytest
from click.testing import CliRunner

from tagaura.cli.main import cli


@pytest.fixture
def run_cli():
    """A function that runs a command in this process and returns its standard output."""

    def run(root, *arguments):
        words = ["--data", *map(str, (root, *arguments))]
        return CliRunner().invoke(cli, words, standalone_mode=False, catch_exceptions=False).stdout

    return run

"""The service's commands, as the `tagaura.commands` entry point lists them."""

COMMANDS = {
    "serve": f"{__package__}.cli:serve",
}

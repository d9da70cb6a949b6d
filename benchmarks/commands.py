"""The time of every command, start-up included, for a household with a private listener.

    python -m benchmarks.commands [CATALOGUE ...]

This prints every command. docs/speed.md has the most used and the slowest.
"""

import sys

import click

from benchmarks import catalogues
from benchmarks.household import CATALOGUE_NAMES, FRIEND, LISTENER, open_household
from benchmarks.timing import format_markdown_table
from tagaura.cli.main import cli

#: These build, fetch or serve data. The other benchmarks time them, except for `fit`.
EXCLUDED_COMMANDS = {
    *("reindex", "download", "crawl", "serve", "jobs run", "evaluate", "fit"),
    *("solr start", "solr stop", "solr publish"),
}
#: These read the whole catalogue or reindex it, so they run only up to `MAX_BULK_ARTISTS`.
BULK_COMMANDS = ["check", "export", "listener share", "listener delete"]
MAX_BULK_ARTISTS = 50_000
MOST_USED_COMMANDS = ["--help", "similar", "steer", "search", "recommend", "import", "playlist"]
SLOWEST_COUNT = 6


def generate_commands(household):
    """Yield each command's name and arguments, in an order in which each one succeeds."""
    a, b, c, d = household.draw_ids(4)
    tag, client, owner = household.draw_tag(), household.client, ["--listener", LISTENER]
    no_reindex = "--no-reindex"
    yield from {
        "--help": [],
        "similar": [a],
        "steer": [f'like "{household.played[0].name}" but more {tag}'],
        "why-not": [b, "--like", a],
        "compare": [a, b],
        "search": ["radi"],
        "artist": [a],
        "artists": ["--where", f'"{tag}" country:GB'],
        "tag": [tag],
        "tags": [tag[:2]],
        "recommend": owner,
        "status": [],
        "import": [household.small_history, "--listener", FRIEND, no_reindex],
        "listener list": [],
        **{
            f"listener {verb}": [LISTENER]
            for verb in [
                "add",
                "show",
                "cloud",
                "clusters",
                "similar",
                "names",
                "export",
                "invite",
                "token",
                "tokens",
            ]
        },
        **{
            f"listener {verb}": [LISTENER, c]
            for verb in ["play", "like", "dislike", "neutral", "block"]
        },
        "listener name": [LISTENER, "Local Band 9", "--ignore"],
        "listener revoke": [LISTENER, 2],
        "cloud save": ["New", "--like", a, *owner],
        "cloud list": owner,
        "cloud run": ["New", *owner],
        "cloud delete": ["New", *owner],
        "discoveries show": [LISTENER],
        "discoveries feed": [LISTENER],
        "library refresh": ["subsonic"],
        "library status": [],
        "playlist": ["New", *owner],
        "playlists list": owner,
        "playlists refresh": ["New", *owner],
        "playlists delete": ["New", *owner],
        "connection add": [FRIEND, "subsonic"],
        "connection list": [FRIEND],
        "connection sync": [FRIEND, "subsonic"],
        "connection remove": [FRIEND, "subsonic"],
        "lidarr status": [a],
        "link list": [],
        "library forget": ["subsonic"],
        "jobs submit": ['{"kind": "reindex"}'],
        "jobs list": [],
        "jobs schedule": [],
    }.items()
    (job,) = client.catalogue.db.execute("SELECT max(job) FROM jobs").fetchone()
    yield from {"jobs show": [job], "jobs cancel": [job]}.items()
    yield "discoveries rate", [LISTENER, client.discoveries.show(LISTENER).results[0].id, "known"]
    if mbid := household.draw_seed().mbid:  # the starter has none, and cannot be edited
        yield from {"lidarr add": [mbid], "link add": owner, "link revoke": [1]}.items()
        yield from {"block-tag": [a, tag, no_reindex], "merge": [c, d, no_reindex]}.items()
    if client.get_snapshot().manifest.artists <= MAX_BULK_ARTISTS:
        arguments = [[], [household.directory / "export.jsonl.gz"], [FRIEND], [FRIEND]]
        yield from zip(BULK_COMMANDS, arguments, strict=True)


def list_command_names(group=cli):
    context, names = click.Context(group), []
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        is_group = isinstance(command, click.Group)
        names += [f"{name} {verb}" for verb in list_command_names(command)] if is_group else [name]
    return names


def measure_all_commands(names):
    """Return a row of seconds for each command. Fail if one is neither timed nor excluded."""
    rows = {}
    for name in names:
        with open_household(name) as household:
            for command, arguments in generate_commands(household):
                words = [*command.split(), *arguments]
                seconds, _ = catalogues.time_command(household.directory, *words)
                rows.setdefault(command, {"Command": f"`{command}`"})[name] = seconds
    if "lidarr add" in rows:
        missing = set(list_command_names()).difference(rows, EXCLUDED_COMMANDS, BULK_COMMANDS)
        assert not missing, f"Add {sorted(missing)} to `generate_commands`."
    return rows


def measure_commands(names):
    """Return the rows to publish: the most used, and the slowest on the last catalogue."""
    rows = measure_all_commands(names)
    most_used = [rows.pop(command) for command in MOST_USED_COMMANDS]
    others = sorted(rows.values(), key=lambda row: -row.get(names[-1], 0))
    return [*most_used, *others[:SLOWEST_COUNT]]


if __name__ == "__main__":
    print(format_markdown_table([*measure_all_commands(sys.argv[1:] or CATALOGUE_NAMES).values()]))

"""`tagaura crawl`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import json_option, pass_settings
from tagaura.cli.output import print_json, print_stderr, print_stdout, show_progress

if TYPE_CHECKING:
    from tagaura.core.settings import Settings
    from tagaura.schemas.crawl import CrawlSummary


@click.command()
@click.argument("names", metavar="[ARTIST]...", nargs=-1)
@click.option("--artist", "artists", multiple=True, help="A name, an MBID or a catalogue id.")
@click.option("--tag", "tags", multiple=True, help="Start from the artists with this tag.")
@click.option("--chart", is_flag=True, help="Start from the most played artists.")
@click.option("--user", "users", multiple=True, help="listenbrainz:NAME or lastfm:NAME.")
@click.option("--listener", "listeners", multiple=True, help="Start from a stored history.")
@click.option("--library", is_flag=True, help="Start from your music library's artists.")
@click.option("--missing", is_flag=True, help="Start only from names that the index lacks.")
@click.option("--fill", is_flag=True, help="Find missing MBIDs, biographies and tags.")
@click.option("--refresh", is_flag=True, help="Crawl stale and unfinished artists again.")
@click.option("--limit", type=int, help="The most artists to visit, neighbours included.")
@click.option("--depth", type=int, default=1, show_default=True, help="Steps to neighbours.")
@click.option("--contact", help="Your e-mail address or URL, for the services.")
@json_option
@pass_settings
def crawl(
    settings: Settings, names: tuple[str, ...], contact: str | None, as_json: bool, **options: Any
) -> None:
    """Grow the catalogue from MusicBrainz, Wikipedia, ListenBrainz and Last.fm.

    Results appear while it runs. After an interruption, the same command resumes.
    """
    from msgspec.structs import asdict

    from tagaura.jobs.requests import CrawlJob
    from tagaura.schemas.crawl import validate_crawl_request

    from ..jobs.executor import run_job_inline

    request = validate_crawl_request(options | {"artists": [*names, *options["artists"]]})
    with show_progress() as report:
        job = CrawlJob(**asdict(request))
        summary = run_job_inline(settings.with_values(contact=contact), job, report=report)
    print_crawl_summary(summary, as_json=as_json)


def print_crawl_summary(summary: CrawlSummary, *, as_json: bool) -> None:
    """Print `summary`. Raise `ClickException` if the crawl is incomplete or found no artist."""
    first_problem = summary.problems[0] if summary.problems else "it was cancelled"
    has_failed = not summary.complete or (summary.problems and not summary.artists)
    if as_json:
        print_json(summary)
    else:
        request_counts = ", ".join(
            f"{name} {count:,}" for name, count in summary.requests.items() if count
        )
        print_stdout(f"Visited {summary.artists:,} artists, {summary.created:,} of them new.")
        if summary.requests_per_artist:
            print_stdout(f"Requests: {request_counts}.")
            print_stdout(
                f"{summary.requests_per_artist:g} requests an artist, "
                f"{summary.artists_per_hour:,.0f} artists an hour."
            )
        for problem in summary.problems[1 if has_failed else 0 :]:
            print_stderr(problem)
    if not summary.complete:
        raise click.ClickException(
            f"The crawl is unfinished; run it again to resume. {first_problem}"
        )
    if has_failed:
        raise click.ClickException(first_problem)

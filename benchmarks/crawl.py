"""Requests an artist and artists an hour, against loopback fakes that enforce the real limits.

    python -m benchmarks.crawl [--quick]

The figure to compare is the share of the bound: the time that the busiest service's requests
must take at its pace, over the time taken. `--quick` runs every service 20 times as fast.
"""

import argparse
import tempfile

from harness.fakes.data import generate_fake_artists
from harness.fakes.services import LASTFM_KEY, FakeServices
from tagaura.indexer.crawlers.crawler import run_crawl
from tagaura.schemas.crawl import CrawlRequest

RATES = {
    "MusicBrainz": "musicbrainz_rate",
    "Wikimedia": "wikimedia_rate",
    "ListenBrainz": "listenbrainz_rate",
    "ListenBrainz Labs": "labs_rate",
    "Last.fm": "lastfm_rate",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--artists", type=int, default=200)
    options = parser.parse_args()
    speed, size, artists = (
        20 if options.quick else 1,
        options.artists,
        generate_fake_artists(5 * options.artists),
    )
    names = [act.name for act in artists]
    cases = {
        "chart, no key": (CrawlRequest(chart=True, limit=size), ""),
        "names, with a Last.fm key": (CrawlRequest(artists=names[:size], depth=0), LASTFM_KEY),
        "three names, depth 4": (CrawlRequest(artists=names[:3], depth=4, limit=size), ""),
    }
    print(
        "| Crawl | Requests an artist | Artists an hour | Share of the bound |\n|---|---|---|---|"
    )
    for name, (request, key) in cases.items():
        with FakeServices(speed=speed) as services, tempfile.TemporaryDirectory() as data_directory:
            services.data.add(*artists)
            settings = services.build_settings(data_directory, lastfm_key=key)
            summary = run_crawl(settings, request)
        assert summary.complete and not services.violations
        bound = max(
            request_count / getattr(settings, RATES[service])
            for service, request_count in summary.requests.items()
        )
        hourly, share = summary.artists_per_hour / speed, bound / summary.seconds
        print(f"| {name} | {summary.requests_per_artist} | {hourly:,.0f} | {share:.0%} |")
        print(f"  {summary.artists} artists, {summary.requests}", flush=True)


if __name__ == "__main__":
    main()

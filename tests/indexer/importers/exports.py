"""One list of plays, written as each service would export it."""

import csv
import io
import json
from datetime import UTC, datetime
from typing import NamedTuple

from .conftest import format_jsonl


class TruePlay(NamedTuple):
    artists: list[str]
    title: str
    start: int
    seconds: int

    @property
    def end(self):
        return self.start + self.seconds


def format_time(timestamp, pattern="%Y-%m-%dT%H:%M:%SZ"):
    return datetime.fromtimestamp(timestamp, UTC).strftime(pattern)


def format_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def write_lastfm_to_csv(plays):
    return format_csv(
        [" & ".join(play.artists), "Album", play.title, format_time(play.start, "%d %b %Y %H:%M")]
        for play in reversed(plays)
    )


def write_lastfmstats_csv(plays):
    rows = [[" • ".join(play.artists), "", "", play.title, play.start * 1000] for play in plays]
    return format_csv([["Artist", "Album", "AlbumId", "Track", "Date#ann"], *rows], ";")


def write_lastfmstats_json(plays):
    scrobbles = [
        {
            "track": play.title,
            "artist": f"{' / '.join(play.artists)} feat. A Guest",
            "date": play.start * 1000,
        }
        for play in plays
    ]
    return json.dumps({"username": "ann", "scrobbles": scrobbles})


def write_spotify_extended(plays):
    return json.dumps(
        [
            {
                "ts": format_time(play.end),
                "ms_played": play.seconds * 1000,
                "master_metadata_album_artist_name": ", ".join(play.artists),
                "master_metadata_track_name": f"{play.title} - 2011 Remaster",
            }
            for play in plays
        ]
    )


def write_spotify_account(plays):
    return json.dumps(
        [
            {
                "endTime": format_time(play.end, "%Y-%m-%d %H:%M"),
                "artistName": ", ".join(play.artists),
                "trackName": play.title,
                "msPlayed": play.seconds * 1000,
            }
            for play in plays
        ]
    )


def write_listenbrainz_dated_by_end(plays):
    return format_jsonl(
        *(
            {
                "listened_at": play.end,
                "track_metadata": {
                    "artist_name": " and ".join(play.artists),
                    "track_name": play.title.upper(),
                    "additional_info": {"artist_names": play.artists, "duration": play.seconds},
                },
            }
            for play in plays
        )
    )


def write_maloja(plays):
    scrobbles = [
        {
            "time": play.start,
            "track": {"artists": play.artists, "title": play.title, "length": play.seconds},
        }
        for play in plays
    ]
    return json.dumps({"maloja": {"export_time": 1}, "scrobbles": scrobbles}, indent=3)


def write_youtube_music(plays):
    return json.dumps(
        [
            {
                "header": "YouTube Music",
                "title": f"Watched {play.title}",
                "titleUrl": "https://music.youtube.com/watch?v=x",
                "subtitles": [{"name": f"{' & '.join(play.artists)} - Topic"}],
                "time": format_time(play.start),
            }
            for play in reversed(plays)
        ]
    )


def write_apple_music(plays):
    header = ["Artist Name", "Content Name", "Event Start Timestamp", "Play Duration Milliseconds"]
    rows = [
        [" & ".join(play.artists), play.title, format_time(play.start), play.seconds * 1000]
        for play in plays
    ]
    return format_csv([header, *rows])


def write_rockbox(plays, zone="UTC"):
    return f"#AUDIOSCROBBLER/1.1\n#TZ/{zone}\n#CLIENT/Rockbox\n" + "".join(
        f"{';'.join(play.artists)}\t\t{play.title}\t1\t{play.seconds}\tL\t{play.start}\t\n"
        for play in plays
    )


WRITERS = [
    write_lastfm_to_csv,
    write_lastfmstats_csv,
    write_lastfmstats_json,
    write_spotify_extended,
    write_spotify_account,
    write_listenbrainz_dated_by_end,
    write_maloja,
    write_youtube_music,
    write_apple_music,
    write_rockbox,
]

"""Plays, and the text that each service would export for them."""

import json
from datetime import UTC, datetime

from .conftest import format_jsonl

DAY = 86_400
START = 1_612_094_400  # noon on 31 January 2021
PLAYS = [("Björk", "Army of Me", START), ("Björk", "Isobel", START + 600), ("NA", "x", START + DAY)]
ADDRESS = "192.0.2.77"


def format_timestamp(timestamp, date_format):
    return datetime.fromtimestamp(timestamp, UTC).strftime(date_format)


def format_lastfm_to_csv(plays):
    return "\n".join(
        f"{artist},,{track},{format_timestamp(timestamp, '%d %b %Y %H:%M')}"
        for artist, track, timestamp in plays
    )


def format_ghan_csv(plays):
    return "uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n" + "".join(
        f'{timestamp},"{format_timestamp(timestamp, "%d %b %Y, %H:%M")}",{artist},,,,{track},\n'
        for artist, track, timestamp in plays
    )


def format_ghan_json(plays):
    tracks = [
        {"artist": {"#text": artist}, "name": track, "date": {"uts": str(timestamp)}}
        for artist, track, timestamp in plays
    ]
    return json.dumps([{"track": tracks[:-1]}, {"track": tracks[-1]}])


def build_spotify_stream(artist, track, timestamp, **overrides):
    return {
        "ts": format_timestamp(timestamp, "%Y-%m-%dT%H:%M:%SZ"),
        "ms_played": 200_000,
        "ip_addr": ADDRESS,
        "username": "secret-user",
        "master_metadata_album_artist_name": artist,
        "master_metadata_track_name": track,
        **overrides,
    }


def format_spotify_extended(plays):
    return json.dumps([build_spotify_stream(*play) for play in plays], indent=2)


def format_spotify_account(plays):
    return json.dumps(
        [
            {
                "endTime": format_timestamp(timestamp, "%Y-%m-%d %H:%M"),
                "artistName": artist,
                "trackName": track,
                "msPlayed": 9e4,
            }
            for artist, track, timestamp in plays
        ]
    )


def build_listen(artist, track, timestamp, **overrides):
    return {
        "listened_at": timestamp,
        "track_metadata": {"artist_name": artist, "track_name": track, **overrides},
    }


def format_listenbrainz(plays):
    return format_jsonl(*(build_listen(*play, mbid_mapping=None) for play in plays))


EXPORT_FORMATTERS = [
    format_lastfm_to_csv,
    format_ghan_csv,
    format_ghan_json,
    format_spotify_extended,
    format_spotify_account,
    format_listenbrainz,
]

"""CPU time and peak memory of `tagaura import` on generated histories of growing length.

    python -m benchmarks.imports [--quick] [--baseline EXECUTABLE] [--only FORMAT] [--rows N]

With `--baseline`, the `tagaura` executable of another version imports each file in the same run.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

ARTIST_COUNT = 10_000
ARTISTS_PER_LISTENER = 50


def generate_plays(count):
    """Yield the artist, track and time of plays three minutes apart, with long-tailed artists."""
    rng = random.Random(0)
    for number in range(count):
        artist = int(ARTIST_COUNT ** rng.random())
        yield f"Artist {artist}", f"Track {rng.randrange(40)}", 1_300_000_000 + 180 * number


def write_lastfm(file, count):
    file.write("uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n")
    for artist, track, timestamp in generate_plays(count):
        day = datetime.fromtimestamp(timestamp, UTC)
        file.write(f'{timestamp},"{day:%d %b %Y, %H:%M}",{artist},,Album,,{track},\n')


def write_spotify(file, count):
    for number, (artist, track, timestamp) in enumerate(generate_plays(count)):
        row = {
            "ts": f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "ms_played": 170_000,
            "ip_addr": "192.0.2.1",
            "master_metadata_track_name": track,
            "master_metadata_album_artist_name": artist,
            "reason_end": "trackdone",
        }
        file.write(("," if number else "[") + json.dumps(row) + "\n")
    file.write("]")


def write_listening_table(file, count):
    rng = random.Random(0)
    file.write("listener,artist,plays\n")
    for listener in range(count // ARTISTS_PER_LISTENER):
        for artist in rng.sample(range(ARTIST_COUNT), ARTISTS_PER_LISTENER):
            file.write(f"user {listener},Artist {artist},{rng.randint(1, 500)}\n")


WRITERS = {
    "lastfm-csv": write_lastfm,
    "spotify-json": write_spotify,
    "table": write_listening_table,
}


def measure_import(executable, history):
    """Import `history` into an empty data directory. Return the CPU seconds and the peak MiB."""
    with tempfile.TemporaryDirectory() as data_directory:
        arguments = [
            "import",
            history,
            "--listener",
            "me",
            "--no-reindex",
            "--data",
            data_directory,
        ]
        child = subprocess.Popen([*executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The import failed.")
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return usage.ru_utime + usage.ru_stime, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small files")
    parser.add_argument("--baseline", metavar="EXECUTABLE")
    parser.add_argument("--only", choices=WRITERS, action="append")
    parser.add_argument("--rows", type=int, action="append")
    options = parser.parse_args()
    print(f"{'format':<14}{'rows':>10}{'CPU s':>8}{'peak MiB':>10}", end="")
    print(f"{'baseline s':>12}{'its MiB':>9}{'speed-up':>10}" if options.baseline else "")
    for name in options.only or WRITERS:
        for count in options.rows or ((2_000,) if options.quick else (250_000, 1_000_000)):
            with tempfile.TemporaryDirectory() as directory:
                with (history := Path(directory) / "history").open("w") as file:
                    WRITERS[name](file, count)
                seconds, peak = measure_import([sys.executable, "-m", "tagaura.cli"], history)
                line = f"{name:<14}{count:>10,}{seconds:>8.1f}{peak:>10}"
                if options.baseline:
                    old_seconds, old_peak = measure_import([options.baseline], history)
                    line += f"{old_seconds:>12.1f}{old_peak:>9}{old_seconds / seconds:>10.1f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

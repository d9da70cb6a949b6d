"""The catalogues that benchmarks run on. Each is built once by the real commands and cached."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import psutil

import tagaura
from benchmarks import generate
from tagaura.catalogue.artists import iter_artists
from tagaura.catalogue.play_counts import read_listens
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line

ROOT = Path(os.environ.get("BENCH_DATA", "build/bench")).absolute()
REAL_FILES = {
    "real": ["hetrec2011-lastfm-2k.zip", "hetrec-wikipedia.jsonl.gz"],
    "modern": ["musicbrainz-artists.jsonl.gz", "musicbrainz-album-tags.tsv.gz"],
}


def format_title(name):
    """`name` is a key of `REAL_FILES`, or `grown-` and a number of artists."""
    return name if name in REAL_FILES else f"{_parse_size(name):,} grown"


def _parse_size(name):
    return int(name.removeprefix("grown-"))


def get_source_files(name):
    """Return the files to import for the catalogue `name`, generating them if necessary."""
    if name in REAL_FILES:
        return [Path(os.environ["REAL_DATA"]) / file for file in REAL_FILES[name]]
    target = ROOT / f"files-{name}"
    if not (target / "listens.csv").exists():
        real_catalogue = open_catalogue("real").catalogue
        keys = [key for (key,) in real_catalogue.db.execute("SELECT listener FROM listeners")]
        generated = generate.grow_catalogue(
            _parse_size(name),
            [*iter_artists(real_catalogue)],
            read_listens(real_catalogue.db, keys),
        )
        generate.write_catalogue_files(target, *generated)
    return sorted(target.iterdir())


def build_data_directory(name):
    """Return the indexed data directory of the catalogue `name`, building it on first use."""
    path = ROOT / name
    if not (path / "built.json").exists():
        shutil.rmtree(path, ignore_errors=True)
        flags = ["--no-reindex"] if name in REAL_FILES else ["--no-reindex", "--shared"]
        imported = time_command(path, "import", *flags, *get_source_files(name))
        indexed = time_command(path, "reindex", "--full")
        (path / "built.json").write_text(json.dumps({"import": imported, "reindex": indexed}))
    return path


def warm_page_cache(name):
    """Read the generation, so that no timed request waits for the disk."""
    for path in open_catalogue(name).settings.data_directory.get_live_generation_path().iterdir():
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def open_catalogue(name):
    return tagaura.open(build_data_directory(name))


def read_build_costs(name):
    """Return the seconds and peak megabytes of the catalogue's import and full reindex."""
    return json.loads((build_data_directory(name) / "built.json").read_text())


def time_command(data_directory, *arguments):
    """Run `tagaura`; return its seconds and the peak resident megabytes of all its processes."""
    command, variables = build_command_line(Settings.load(data_directory), *map(str, arguments))
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=variables, stdout=subprocess.DEVNULL)
    while True:
        try:
            if process.wait(0.2):
                raise RuntimeError(f"`tagaura {arguments[0]}` failed")
            return time.perf_counter() - started, peak / 2**20
        except psutil.TimeoutExpired:
            try:
                processes = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in processes))
            except psutil.NoSuchProcess:
                continue

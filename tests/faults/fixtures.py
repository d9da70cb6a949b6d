"""Small generated catalogues, and the invariants that hold after any fault."""

import random
from contextlib import closing
from operator import attrgetter

import tagaura
from tagaura.catalogue.artists import iter_artists
from tagaura.catalogue.database import IS_COMMITTED, Catalogue
from tagaura.catalogue.play_counts import read_listens
from tagaura.core.data_directory import TEMPORARY_FILE_PREFIX
from tagaura.indexer.backup.check import check_data_directory
from tagaura.jobs.repository import list_jobs

GENRES = ["shoegaze", "dream pop", "doom metal", "bebop", "dub", "techno", "bluegrass", "grime"]
_get_artist_values = attrgetter(
    "name", "id", "mbid", "tags", "bio", "links", "first_release", "wikipedia", "image"
)


def generate_records(prefix, count):
    rng = random.Random(prefix)
    return [
        {
            "id": f"{prefix}:{number}",
            "name": f"{prefix} {number}",
            "listeners": rng.randint(1, 500),
            "tags": {tag: rng.randint(1, 50) for tag in rng.sample(GENRES, 3)},
            "bio": f"A {rng.choice(GENRES)} band who toured with {prefix} {number // 2}.",
        }
        for number in range(count)
    ]


def read_catalogue_state(settings):
    """Every artist and listen, without the keys that depend on the order of writing."""
    with (
        closing(Catalogue(settings.data_directory)) as catalogue,
        catalogue.read_transaction() as db,
    ):
        artists = list(map(_get_artist_values, iter_artists(catalogue)))
        names = dict(db.execute(f"SELECT listener, name FROM listeners WHERE {IS_COMMITTED}"))
        listens = read_listens(db, list(names))
    return sorted(artists, key=str), {name: listens.get(key) for key, name in names.items()}


def read_served_scores(settings):
    """The scores that a new process gives."""
    client = tagaura.open(settings.data_directory.root)
    assert client.similar("base 1").results
    response = client.similar("base 1", model="paper", limit=1000)
    return {result.name: round(result.score, 5) for result in response.results}


def assert_undamaged(settings):
    """Nothing is damaged, and no command's job is shown as alive."""
    assert check_data_directory(settings.data_directory, lambda *_: None).problems == []
    with closing(Catalogue(settings.data_directory)) as catalogue:
        assert all(job.is_finished or job.origin == "automatic" for job in list_jobs(catalogue))


def assert_no_leftovers(settings):
    """Assert that no pending batch, unpublished generation or partly written file remains."""
    directory = settings.data_directory
    with closing(Catalogue(directory)) as catalogue:
        assert catalogue.db.execute("SELECT * FROM pending").fetchall() == []
    assert {*directory.generations_directory.glob("*/")} <= {directory.get_live_generation_path()}
    temporary_paths = directory.root.rglob(f"{TEMPORARY_FILE_PREFIX}*")
    assert [path for path in temporary_paths if path.stat().st_size] == []
    assert [*directory.downloads_directory.glob("*")] == []

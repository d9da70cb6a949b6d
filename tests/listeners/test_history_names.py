"""Which artist a name in a history counts for, and how much a play weighs."""

import shutil
from itertools import count
from math import log1p

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

import tagaura
from harness.factories import build_catalogue
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_counts import find_listener
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError, NotFoundError
from tagaura.index.artist_lookup import match_artists
from tagaura.indexer.backup.export import export_lines
from tagaura.indexer.features.alias_totals import sum_plays_by_artist
from tagaura.indexer.importers import import_files

MBIDS = [f"00000000-0000-4000-8000-00000000000{number}" for number in range(4)]
SPOTIFY_ID = "0wz0jO9anccPzH04N7FLBH"
PUNK, FOLK = {"punk": 9, "hardcore": 5}, {"folk": 9, "ballads": 5}
RECORDS = [
    {"id": "punk:eden", "name": "Eden", "mbid": MBIDS[0], "tags": PUNK, "listeners": 50},
    {"id": "folk:eden", "name": "Eden", "mbid": MBIDS[1], "tags": FOLK, "listeners": 30},
    {"id": "folk:wren", "name": "Wren", "tags": FOLK, "external_ids": {"spotify": SPOTIFY_ID}},
    *(
        {"id": name, "name": name, "tags": FOLK}
        for name in (
            "Sun Set",
            "M.I.A.",
            "R.E.M.",
            "Sigur Rós",
            "Sigur Ros",
            "The Oaks",
            "Salt & Stone",
            "Salt",
        )
    ),
    *({"id": name, "name": name, "tags": PUNK} for name in ("Wire", "Stone", "AC/DC")),
    *({"id": name, "name": name, "tags": {"jazz": 9}} for name in ("Brass", "Reed")),
]
YEAR = 365 * 86_400
LISTENER_NUMBERS = count()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [record | {"id": f"x:{record['id']}"} for record in RECORDS]
    return build_catalogue(tmp_path_factory.mktemp("names"), records)


def store_history(client, plays):
    """Store play counts by name or credit for a new listener, and return the listener's name."""
    listener = f"listener {next(LISTENER_NUMBERS)}"
    with open_batch(client.catalogue) as batch:
        for name, play_count in plays.items():
            credit = Credit(name) if isinstance(name, str) else name
            batch.add_listens(listener, credit, play_count, "table")
    return listener


def get_counts(client, listener):
    """Return plays by id without its prefix, or by `?name` for an unmatched artist."""
    return {
        item.id[2:] if item.id else f"?{item.name}": item.plays
        for item in client.listeners.export(listener).listens
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SUN  SET", ["Sun Set"]),
        ("Sun‐Set", ["Sun Set"]),
        ("Sunset", ["?Sunset"]),
        ("Oaks", ["?Oaks"]),
        ("Oaks, The", ["The Oaks"]),
        ("Mia", ["?Mia"]),
        ("Rem", ["?Rem"]),
        ("REM", ["R.E.M."]),
        ("Sigur Rós", ["Sigur Rós"]),
        ("Salt and Stone", ["Salt & Stone"]),
        ("Wire, Salt & Stone", ["Wire", "Salt & Stone"]),
        ("AC/DC x Wire", ["AC/DC", "Wire"]),
        ("Wire & Rust", ["?Wire & Rust"]),
        ("Wire; Rust", ["Wire", "?Rust"]),
        ("Wire & Salt (feat. Stone)", ["Wire", "Salt"]),
        ("Wire - Topic", ["Wire"]),
        ("WireVEVO", ["Wire"]),
        (Credit("Wire", MBIDS[1]), ["folk:eden"]),
        (Credit("Eden", MBIDS[2]), ["?Eden"]),
        (Credit("Wire", spotify_id=SPOTIFY_ID), ["folk:wren"]),
        (Credit("Wren", spotify_id="x" * 22), ["?Wren"]),
    ],
)
def test_credit_counts_for_expected_artists(client, name, expected):
    assert get_counts(client, store_history(client, {name: 2})) == dict.fromkeys(expected, 2)


def test_two_mbids_are_never_one_artist(client):
    plays = {Credit("Wire", MBIDS[2]): 9, Credit("Wire", MBIDS[3]): 1, "Wire": 2}
    assert get_counts(client, store_history(client, plays)) == {"Wire": 11, "?Wire": 1}


@pytest.mark.parametrize(("other", "expected"), [("Wire", "punk:eden"), ("Salt", "folk:eden")])
def test_namesake_is_chosen_by_rest_of_history(client, other, expected):
    listener = store_history(client, {"Eden": 3, other: 5})
    assert get_counts(client, listener) == {expected: 3, other: 5}
    assert client.listeners.names(listener).doubtful == []


def test_names_lists_doubtful_and_unmatched_by_plays(client):
    listener = store_history(client, {"Eden": 3, "Sunset": 2, "Wirre": 7, "Brass & Reed": 0.5})
    review = client.listeners.names(listener)
    assert [(item.name, item.suggestions[0].name) for item in review.unmatched] == [
        ("Wirre", "Wire"),
        ("Sunset", "Sun Set"),
    ]
    # The history resembles neither Eden, so neither is counted.
    assert [(item.name, len(item.artists)) for item in review.doubtful] == [
        ("Eden", 0),
        ("Brass & Reed", 2),
    ]
    assert {artist.tags[0] for artist in review.doubtful[0].suggestions} == {"punk", "folk"}
    assert (review.plays, review.matched_plays) == (13, 1)


def test_shared_listener_counts_for_matched_and_chosen_artists_only(client, tmp_path):
    client = tagaura.open(shutil.copytree(client.settings.data_directory.root, tmp_path / "data"))
    listener = store_history(client, {"Sunset": 2, "Wire; Stone": 1, "Oaks": 4, "Salt": 3})
    client.listeners.choose_name(listener, "Oaks", artist="The Oaks")
    client.listeners.choose_name(listener, "Salt", ignore=True)
    client.listeners.share(listener, reindex=False)
    client = build_catalogue(tmp_path / "data")
    names = ["Sun Set", "Wire", "Stone", "The Oaks", "Salt"]
    assert [name for name in names if client.artist(name).listeners] == names[1:4]


@pytest.mark.parametrize("is_dated", [True, False])
def test_play_under_an_alias_counts_once_in_the_list_and_the_index(client, tmp_path, is_dated):
    root = shutil.copytree(client.settings.data_directory.root, tmp_path / "data")
    client = tagaura.open(root)
    client.add_artists([{"id": "x:Wire", "aliases": ["Cable"]}], reindex=False)
    for name, source in (("Wire", "lastfm"), ("Cable", "listenbrainz")):
        with open_batch(client.catalogue) as batch:
            batch.share_listener("ann")
            batch.add_listens("ann", Credit("Eden"), 3, source)  # a namesake
            if is_dated:
                batch.add_play("ann", PlayRecord((Credit(name),), 50 * YEAR, "Song", source))
            else:
                batch.add_listens("ann", Credit(name), 1, source)
    client = build_catalogue(root)
    index = client.get_snapshot().index
    (row,) = match_artists(index, [ArtistRef("Wire")])
    totals = sum_plays_by_artist(
        sparse.csr_array([[1.0, 1.0]]),
        sparse.csr_array(([1.0, 1.0], ([0, 1], [row, row])), shape=(2, len(RECORDS))),
        np.array([find_listener(client.catalogue.db, "ann")]),
        client.catalogue.db,
        index,
    )
    assert totals.data.tolist() == [1]
    (entry,) = client.listeners.all(q="ann").listeners
    assert (entry.artists, entry.plays) == (2, 4)


def test_played_artist_is_not_recommended_under_another_spelling(client):
    listener = store_history(client, {"Sigur Rós": 3, "Oaks": 1, "Wire": 2})
    names = {result.name for result in client.recommend(listener, limit=100).results}
    assert {"Stone", "Salt"} <= names and not {"Sigur Ros", "The Oaks"} & names


def test_choice_applies_to_later_plays_and_survives_export(client, tmp_path):
    client = tagaura.open(shutil.copytree(client.settings.data_directory.root, tmp_path / "a"))
    listener, other = (store_history(client, {"Sunset": 2, "Wire": 1}) for _ in range(2))
    client.listeners.choose_name(listener, "SUNSET", artist="sun set")
    assert client.listeners.choose_name(listener, "wire", ignore=True).unmatched_total == 0
    with open_batch(client.catalogue) as batch:
        batch.add_play(listener, PlayRecord((Credit("WIRE"),), YEAR, "x", "lastfm"))
    assert get_counts(client, listener) == {"Sun Set": 2}
    assert get_counts(client, other) == {"?Sunset": 2, "Wire": 1}

    (path := tmp_path / "export").write_bytes(b"".join(export_lines(client.catalogue)))
    import_files(tagaura.open(tmp_path / "b").catalogue, [path])
    restored = build_catalogue(tmp_path / "b")
    assert restored.listeners.export(listener) == client.listeners.export(listener)
    assert len(restored.listeners.export(listener).name_choices) == 2
    restored.listeners.choose_name(listener, "Wire", undo=True)
    assert get_counts(restored, listener) == {"Sun Set": 2, "Wire": 1}


def test_invalid_choice_is_refused(client):
    listener = store_history(client, {"Sunset": 2})
    with pytest.raises(InvalidError, match="exactly one"):
        client.listeners.choose_name(listener, "Sunset", artist="Wire", ignore=True)
    for options in ({"artist": "Nobody At All"}, {"undo": True}):
        with pytest.raises(NotFoundError):
            client.listeners.choose_name(listener, "Sunset", **options)


def test_recent_plays_weigh_more_until_half_life_is_off(client):
    listener = store_history(client, {"Stone": 20})
    with open_batch(client.catalogue) as batch:
        for name, year in (("Wire", 40), ("Salt", 50)):
            for number in range(20):
                play = PlayRecord((Credit(name),), year * YEAR + 300 * number, "x", "lastfm")
                batch.add_play(listener, play)

    def get_weights(**options):
        profile = client.recommend(listener, **options).profile
        assert [item.plays for item in profile] == [20] * 3
        return {item.name: item.weight for item in profile}

    # Five half-lives divide the 40 dated plays as 32 to 1. Undated plays keep their count.
    expected_plays = {"Salt": 40 * 32 / 33, "Wire": 40 / 33, "Stone": 20}
    assert get_weights() == approx(
        {
            name: log1p(plays) / log1p(expected_plays["Salt"])
            for name, plays in expected_plays.items()
        }
    )
    assert get_weights(half_life_days=0) == approx(dict.fromkeys(expected_plays, 1))
    assert get_weights(half_life_days=7_300)["Wire"] > 0.8

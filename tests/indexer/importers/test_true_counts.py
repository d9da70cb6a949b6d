"""Every play counts once, for the right artist, whichever services recorded it."""

from collections import Counter
from itertools import chain, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.factories import build_catalogue
from tagaura.catalogue import play_reader
from tagaura.indexer.importers import import_files
from tagaura.indexer.importers.history_report import HistoryTally, review_with_index

from . import exports
from .conftest import build_zip
from .exports import TruePlay

START = 1_700_000_000
SPELLINGS = {
    "Björk": ["Björk", "BJORK", "Bjo\u0308rk"],
    "Destiny’s Child": ["Destiny’s Child", "Destiny's Child"],
    "Ryuichi Sakamoto": ["Ryuichi Sakamoto", "坂本龍一"],
    "Crosby, Stills & Nash": ["Crosby, Stills & Nash", "Crosby, Stills and Nash"],
    "The Cure": ["The Cure", "the cure"],
}
LISTENER_NUMBERS = count()
TRACKS = st.tuples(
    st.lists(st.sampled_from(list(SPELLINGS)), min_size=1, max_size=2, unique=True),
    st.sampled_from(["One", "Two", "Don't Go"]),
    st.integers(1, 3),  # how often it is played in a row
)
#: Each session starts after a silence, which may cross midnight. Its tracks have no gaps.
SESSIONS = st.lists(
    st.tuples(st.integers(1_800, 200_000), st.lists(TRACKS, min_size=1, max_size=3)),
    min_size=1,
    max_size=5,
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [{"name": name, "tags": {"pop": 1}} for name in SPELLINGS]
    records[2]["aliases"] = ["坂本龍一"]
    return build_catalogue(tmp_path_factory.mktemp("true-counts"), records)


def import_texts(client, *texts):
    """Import each text for a new listener. Return the counts by artist, and the rows kept."""
    listener, path = (
        f"listener {next(LISTENER_NUMBERS)}",
        client.settings.data_directory.root / "in",
    )
    tally, results = HistoryTally(), []
    for text in texts:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        results += import_files(client.catalogue, [path], listener=listener, tally=tally)
    review_with_index(client.settings, tally, results)
    listens = client.listeners.export(listener).listens
    return {item.name: item.plays for item in listens}, sum(item.rows.kept for item in results)


def schedule_sessions(sessions):
    time, scheduled = START, []
    for silence, tracks in sessions:
        time += silence
        scheduled.append([])
        for artists, title, repeat_count in tracks:
            for _ in range(repeat_count):
                scheduled[-1].append(TruePlay(artists, title, time, 100 + 47 * len(title)))
                time = scheduled[-1][-1].end
    return scheduled


@settings(max_examples=60, deadline=None)
@given(SESSIONS, st.data())
def test_overlapping_exports_in_any_order_give_true_counts(client, sessions, data):
    sessions, texts, covered = schedule_sessions(sessions), [], set()
    skews = {write: data.draw(st.integers(-10, 10)) for write in exports.WRITERS}
    # Exports of one service share its clock.
    skews[exports.write_lastfmstats_json] = skews[exports.write_lastfmstats_csv]
    for write in data.draw(st.lists(st.sampled_from(exports.WRITERS), min_size=1, max_size=4)):
        first = data.draw(st.integers(0, len(sessions) - 1))
        window = range(first, data.draw(st.integers(first + 1, len(sessions))))
        covered.update(window)
        spelling = {name: data.draw(st.sampled_from(SPELLINGS[name])) for name in SPELLINGS}
        plays = [
            play._replace(
                artists=[*map(spelling.get, play.artists)], start=play.start + skews[write]
            )
            for number in window
            for play in sessions[number]
        ]
        texts += [write(plays)] * data.draw(st.integers(1, 2))
    counts, _ = import_texts(client, *data.draw(st.permutations(texts)))
    true_plays = list(chain.from_iterable(sessions[number] for number in covered))
    assert counts == Counter(artist for play in true_plays for artist in play.artists)


def build_plays(*offsets, artist="Björk", title="One", seconds=240):
    return [TruePlay([artist], title, START + offset, seconds) for offset in offsets]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (build_plays(0), build_plays(3_600), 2),
        (build_plays(0), build_plays(0, title="Two"), 2),
        (build_plays(0), build_plays(0, artist="The Cure"), 2),
        (build_plays(0), build_plays(100), 1),  # paused
        (build_plays(0, 240), build_plays(240, 480), 3),
        (build_plays(240, 480), build_plays(0, 240), 3),
        (build_plays(0, artist="坂本龍一"), build_plays(0, artist="Ryuichi Sakamoto"), 1),
    ],
)
def test_two_services_report_the_plays_that_they_keep(client, first, second, expected):
    texts = [exports.write_lastfmstats_csv(first), exports.write_spotify_extended(second)]
    for ordered in (texts, texts[::-1]):
        counts, kept_count = import_texts(client, *ordered)
        assert (sum(counts.values()), kept_count) == (expected, expected)


def test_scrobble_sent_twice_counts_once_and_short_replay_twice(client):
    assert import_texts(client, exports.write_maloja(build_plays(0, 7, 240))) == ({"Björk": 2}, 2)
    replay = [*build_plays(-250), *build_plays(-10, artist="BJORK", seconds=41)]
    assert len({play.end // 60 for play in replay}) == 1
    assert import_texts(client, exports.write_spotify_account(replay)) == ({"Björk": 2}, 2)


def test_device_on_local_time_is_aligned_with_its_scrobbles(client):
    plays = [TruePlay(["Björk"], f"Song {n}", START + 240 * n, 240) for n in range(4)]
    local = [play._replace(start=play.start + 19_800) for play in plays]
    texts = exports.write_lastfm_to_csv(plays), exports.write_rockbox(local, "UNKNOWN")
    assert import_texts(client, *texts) == ({"Björk": 4}, 4)


def test_unsorted_table_of_days_keeps_repeats_and_overlaps_scrobbles(client):
    table = "artist,date\nBjörk,2023-11-14\nThe Cure,2023-11-15\nBjörk,2023-11-14\n"
    texts = table, exports.write_lastfm_to_csv(build_plays(0))
    assert import_texts(client, *texts) == ({"Björk": 2, "The Cure": 1}, 3)


def test_duplicates_across_chunk_boundaries_count_once(client, monkeypatch):
    monkeypatch.setattr(play_reader, "CHUNK_ROW_COUNT", 3)
    plays = build_plays(*range(0, 20 * 40_000, 40_000))
    texts = exports.write_lastfm_to_csv(plays), exports.write_spotify_extended(plays)
    assert import_texts(client, *texts) == ({"Björk": 20}, 20)


def test_tables_of_one_archive_add_up_and_later_table_replaces_them(client):
    archive = build_zip({"a.csv": "artist,plays\nBjörk,70\n", "b.csv": "artist,plays\nBjork,4\n"})
    assert import_texts(client, archive, archive) == ({"Björk": 74}, 2)
    assert import_texts(client, archive, "artist,plays\nBJÖRK,80\n")[0] == {"Björk": 80}

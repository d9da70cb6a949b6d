from contextlib import closing

import pytest

from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.live_plays import (
    apply_play_changes,
    compute_play_changes,
    replace_play_totals,
)
from tagaura.catalogue.play_counts import ensure_listener, read_listens
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.credits import Credit

START = 1_700_000_000


def build_play(offset, source="listenbrainz", track="Words", artist="Low", duration=0):
    return PlayRecord((Credit(artist),), START + offset, track, source, duration)


@pytest.fixture
def catalogue(tmp_path):
    with closing(Catalogue(DataDirectory(tmp_path))) as catalogue:
        yield catalogue


def store(catalogue, *plays):
    """Return the number of new plays, and the listener's total afterwards."""
    with catalogue.write_transaction() as db:
        listener = ensure_listener(db, "ann")
        changes = compute_play_changes(db, listener, plays)
        assert apply_play_changes(db, changes)
        return changes.new_play_count, sum(read_listens(db, [listener])[listener].values())


def test_store_plays_sent_again_count_once(catalogue):
    assert store(catalogue, build_play(0), build_play(240), build_play(10**7)) == (3, 3)
    assert store(catalogue, build_play(0), build_play(245, artist="LOW")) == (0, 3)


def test_store_plays_already_imported_from_another_service_count_once(catalogue):
    with open_batch(catalogue) as batch:
        batch.add_play("ann", build_play(240, "spotify", "Words - Remastered", duration=240))
    assert store(catalogue, build_play(0)) == (0, 1)
    assert store(catalogue, build_play(0, track="Fear"), build_play(3_600)) == (2, 3)
    with open_batch(catalogue) as batch:
        batch.add_play("ann", build_play(3_590, "lastfm"))
    assert store(catalogue) == (0, 3)


def test_replace_play_totals_does_not_add_to_scrobbles(catalogue):
    store(catalogue, build_play(0), build_play(240))
    for totals, expected in [({Credit("Low"): 5, Credit("Wire"): 1}, 6), ({Credit("Low"): 1}, 2)]:
        with catalogue.write_transaction() as db:
            replace_play_totals(db, ensure_listener(db, "ann"), "subsonic", totals)
        assert store(catalogue) == (0, expected)

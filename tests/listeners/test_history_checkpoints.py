"""A history that is extended from a checkpoint equals one that is read from the start."""

import time
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.factories import build_catalogue
from tagaura.catalogue import play_reader
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.domain.credits import Credit
from tagaura.listeners.play_totals import ResolvedHistory

DAY = 86_400
NOW = int(time.time())
LISTENER_NUMBERS = count()

plays = st.builds(
    lambda name, age, offset, source: PlayRecord(
        (Credit(name),), NOW - age * DAY - offset, "Song", source
    ),
    st.sampled_from(["Wire", "wire", "Reed", "Wire & Reed", "Wyre", "Various Artists"]),
    st.sampled_from([0, 1, 5, 6, 40, 41, 900]),
    st.sampled_from([0, 20, 4_000]),
    st.sampled_from(["lastfm", "spotify"]),
)
#: A step stores plays, or decides that "Wyre" means an artist.
steps = st.lists(plays, min_size=1, max_size=8) | st.sampled_from(["Wire", "Reed"])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [{"name": name, "tags": {"punk": 1}} for name in ("Wire", "Reed")]
    return build_catalogue(tmp_path_factory.mktemp("checkpoints"), records)


@pytest.fixture(scope="module", autouse=True)
def use_small_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(play_reader, "CHUNK_ROW_COUNT", 2)
        yield


def store_plays(client, listener, records):
    with open_batch(client.catalogue) as batch:
        for record in records:
            batch.add_play(listener, record)


def summarise_history(history):
    totals = [history.sum_plays(30), history.sum_plays(0, (NOW - 10 * DAY, NOW))]
    return [(list(total.plays.items()), total.weighted_plays) for total in totals]


@settings(max_examples=25)
@given(st.lists(steps, min_size=2, max_size=5))
def test_history_after_any_changes_equals_one_without_checkpoint(client, changes):
    listener, loader = f"listener {next(LISTENER_NUMBERS)}", client.get_listener_snapshot()[1]
    client.listeners.add(listener)
    key = loader.require_listener(listener).key
    for change in changes:
        if isinstance(change, str):
            client.listeners.choose_name(listener, "Wyre", artist=change)
        else:
            store_plays(client, listener, change)
        with client.catalogue.read_transaction() as db:
            expected = summarise_history(ResolvedHistory(db, key, loader.lookup))
            assert summarise_history(loader.resolve_history(db, key)) == expected


def test_new_play_reads_no_settled_chunk_again(client, monkeypatch):
    def build_play(age):
        return PlayRecord((Credit("Wire"),), NOW - age * DAY, "Song", "lastfm")

    store_plays(client, "ann", map(build_play, range(10, 400, 10)))
    assert client.listeners.show("ann").plays == 39
    store_plays(client, "ann", [build_play(0)])
    scopes, read_columns = [], play_reader._read_columns
    monkeypatch.setattr(
        play_reader,
        "_read_columns",
        lambda db, scope: scopes.append(scope) or read_columns(db, scope),
    )
    assert client.listeners.show("ann").plays == 40
    assert scopes and min(scope.since for scope in scopes) > NOW - 50 * DAY

import gc
import shutil
import weakref

import numpy as np
import pytest

from harness.factories import build_catalogue
from tagaura.errors import DamagedError
from tagaura.index.generation import Generation

RECORDS = [{"name": f"Band {n}", "tags": {"dub": n + 1}} for n in range(5)]


@pytest.fixture
def generation_path(tmp_path):
    return build_catalogue(tmp_path, RECORDS).settings.data_directory.get_live_generation_path()


def run_queries(client):
    client.recommend("ann")
    client.similar("Band 2", listener="ann")
    client.tags("d")


def test_generation_after_directory_deletion_still_reads_records(generation_path):
    generation = Generation.open(generation_path)
    shutil.rmtree(generation_path.parent.parent)
    assert [summary.name for summary in generation.get_artist_summaries(np.arange(5))] == [
        record["name"] for record in RECORDS
    ]


def test_open_with_truncated_record_file_raises_damaged(generation_path):
    record_file = generation_path / Generation.open(generation_path).manifest.record_packs[0]
    content = record_file.read_bytes()
    for size in (0, 5, len(content) // 2, len(content) - 1):
        record_file.write_bytes(content[:size])
        with pytest.raises(DamagedError):
            Generation.open(generation_path)


def test_replaced_generation_with_gc_disabled_is_freed(tmp_path):
    client = build_catalogue(tmp_path, RECORDS)
    client.listeners.record("ann", [{"artist": "Band 1"}])
    run_queries(client)  # JIT compilation leaves reference cycles that hold its arguments
    gc.collect()
    gc.disable()
    try:
        run_queries(client)
        old_index = weakref.ref(client.get_snapshot().index)
        build_catalogue(tmp_path, [{"name": "Newcomer", "tags": {"dub": 1}}])
        assert client.get_snapshot().manifest.artists == 6
        assert old_index() is None
    finally:
        gc.enable()

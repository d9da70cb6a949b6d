"""Building: the full reindex beside Whoosh's stock writer, and a reindex after 100 changes."""

import tempfile
from itertools import islice

from whoosh import fields, index

import tagaura
from benchmarks import catalogues
from benchmarks.kernel import sample_artist_ids
from benchmarks.timing import measure_percentiles, time_call
from tagaura.catalogue.artists import iter_artists
from tagaura.catalogue.batch import open_batch
from tagaura.domain.artist import ArtistRecord
from tagaura.index.generation import Generation
from tagaura.indexer.pipeline.reindex import reindex

#: The stock writer takes too long on larger catalogues.
MAX_STOCK_WRITER_ARTISTS = 50_000


def time_stock_writer(catalogue):
    """One stock writer at its best settings, on the names, tags, biographies and links alone."""
    schema = fields.Schema(
        name=fields.NGRAMWORDS(minsize=1, maxsize=10, at="start"),
        tags=fields.KEYWORD(commas=True, lowercase=True),
        bio=fields.TEXT(phrase=False),
        links=fields.KEYWORD(commas=True),
    )
    documents = [
        {
            "name": artist.name,
            "tags": ",".join(artist.tags),
            "bio": artist.bio or "",
            "links": ",".join(link.target.replace(",", "") for link in artist.links),
        }
        for artist in islice(iter_artists(catalogue), MAX_STOCK_WRITER_ARTISTS)
    ]

    def write():
        with index.create_in(directory, schema).writer(limitmb=1024) as writer:
            for document in documents:
                writer.add_document(**document)

    with tempfile.TemporaryDirectory() as directory:
        return time_call(write)


def time_incremental_reindex(client, count):
    """Add a tag to `count` artists, then time the reindex that removes it again.

    The process has then reindexed once already, as a server's job runner has.
    """
    ids = sample_artist_ids(client.get_snapshot(), count, seed=None)
    for tags in ({"edited": 5}, None):
        with open_batch(client.catalogue) as batch:
            for artist_id in ids:
                batch.put_artist(ArtistRecord(id=artist_id, tags=tags, source="benchmark"))
        seconds = time_call(lambda: reindex(client.settings))
    return seconds


def measure_reindex(name):
    directory = catalogues.build_data_directory(name)
    client, costs = tagaura.open(directory), catalogues.read_build_costs(name)
    (full, peak), small = (
        costs["reindex"],
        client.get_snapshot().manifest.artists <= MAX_STOCK_WRITER_ARTISTS,
    )
    stock = time_stock_writer(client.catalogue) if small else None
    incremental_seconds = time_incremental_reindex(client, 100)
    generation_path = client.settings.data_directory.get_live_generation_path()
    yield {
        "Catalogue": catalogues.format_title(name),
        "Import, s": costs["import"][0],
        "Full reindex, s": full,
        "Peak, MB": peak,
        "Stock Whoosh, s": stock,
        "Times faster": stock and stock / full,
        "After 100 changes, s": incremental_seconds,
        "Share of full": incremental_seconds / full,
        "Generation, MB": sum(file.stat().st_size for file in generation_path.iterdir()) / 2**20,
        "Opening, ms": measure_percentiles({"open": Generation.open}, [generation_path] * 50)[
            "open"
        ][0],
    }

import random

import numpy as np
import pytest
from whoosh import index

from tagaura.indexer.segments.segment_set import SegmentSet
from tagaura.indexer.segments.whoosh_writer import (
    commit_segments,
    get_segment_arrays_path,
    write_segment,
)


@pytest.mark.parametrize("term_count", [0, 1, 3_000])
def test_write_segment_stock_reader_finds_every_term(tmp_path, term_count):
    rng, words = random.Random(term_count), [f"wörd {number}" for number in range(term_count)]
    documents = [
        {word: rng.randint(1, 9) / 2 for word in words[number :: number + 1]} for number in range(4)
    ]
    write_segment(tmp_path / "bio", "one", [1, 2, 3, 4], documents)
    commit_segments(tmp_path / "bio", {"one": np.ones(4, bool)})
    with index.open_dir(str(tmp_path / "bio")).reader() as reader:
        assert list(reader.field_terms("bio")) == sorted(words)
        assert ("bio", "absent") not in reader
        prefix_matches = [word.decode() for word in reader.expand_prefix("bio", "wörd 9")]
        assert prefix_matches == sorted(word for word in words if word.startswith("wörd 9"))
        for word in words:
            expected = {
                number: document[word]
                for number, document in enumerate(documents)
                if word in document
            }
            term_info = reader.term_info("bio", word)
            assert list(reader.postings("bio", word).all_ids()) == list(expected)
            assert (term_info.doc_frequency(), term_info.weight()) == (
                len(expected),
                sum(expected.values()),
            )
            assert (term_info.min_id(), term_info.max_id()) == (min(expected), max(expected))
            assert term_info.max_weight() == max(expected.values())


@pytest.mark.parametrize("document_count", [3, 255, 300])
def test_write_segment_stock_reader_and_array_file_have_every_weight(tmp_path, document_count):
    documents = [
        {"ones": 1, "bytes": 1 + number % 255, "large": 254 + number, "halves": (1 + number) / 2}
        for number in range(document_count)
    ]
    write_segment(tmp_path / "bio", "one", range(document_count), documents)
    commit_segments(tmp_path / "bio", {"one": np.ones(document_count, bool)})
    segments = SegmentSet({"one": get_segment_arrays_path(tmp_path / "bio", "one")})
    counts = segments.read_term_counts(segments.keys)
    with index.open_dir(str(tmp_path / "bio")).reader() as reader:
        for column, word in enumerate(counts.terms.texts.decode_texts()):
            expected = [document[word] for document in documents]
            assert counts.matrix.toarray()[:, column].tolist() == expected
            postings = reader.postings("bio", word)
            for number, weight in enumerate(expected):
                assert (postings.id(), postings.weight()) == (number, weight)
                postings.next()
    assert len(counts.terms) == 4

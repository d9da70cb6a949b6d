"""The field indexes, read through Whoosh's public interfaces alone."""

import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import pytest
from whoosh import index

from harness.factories import build_catalogue
from tagaura.catalogue.artists import delete_artist
from tagaura.indexer.starter import read_starter_records
from tests.contract.catalogues import generate_records


def read_term_counts(directory):
    """Return {document key: {term key: count}} for the live documents that have a term."""
    counts = defaultdict(Counter)
    with index.open_dir(str(directory)).reader() as reader:
        document_keys = reader.column_reader("key")
        for text in reader.field_terms(directory.name):
            postings = reader.postings(directory.name, text)
            while postings.is_active():
                counts[document_keys[postings.id()]][text.partition("\t")[0]] += postings.weight()
                postings.next()
    return counts


def compute_paper_vectors(whoosh_directory):
    """Return each artist's unit vector of `(1 + ln f) · ln(D / df)` tag weights, by artist id."""
    ids = {
        key: next(term.removeprefix("id:") for term in terms if term.startswith("id:"))
        for key, terms in read_term_counts(whoosh_directory / "names").items()
    }
    tag_counts = read_term_counts(whoosh_directory / "tags")
    frequencies = Counter(tag for counts in tag_counts.values() for tag in counts)
    vectors = {}
    for key, counts in tag_counts.items():
        weights = {
            tag: (1 + math.log(count)) * math.log(len(ids) / frequencies[tag])
            for tag, count in counts.items()
        }
        norm = math.hypot(*weights.values())
        vectors[ids[key]] = {tag: weight / norm for tag, weight in weights.items()}
    return vectors


def assert_paper_scores_match(client, seed_step=1):
    vectors = compute_paper_vectors(client.settings.data_directory.whoosh_directory)
    seeds = sorted(vectors)[::seed_step]
    assert len(seeds) >= 10
    for seed in seeds:
        cosines = {
            other: sum(weight * vectors[seed].get(tag, 0) for tag, weight in vector.items())
            for other, vector in vectors.items()
            if other != seed
        }
        expected_scores = sorted(filter(None, cosines.values()), reverse=True)[:50]
        results = client.similar(seed, model="paper", limit=50).results
        scores = [result.score for result in results]
        assert scores == pytest.approx(expected_scores, abs=1e-5)
        assert scores == pytest.approx([cosines[result.id] for result in results], abs=1e-5)


def test_paper_scores_after_edits_and_deletions_match_stock_reader(tmp_path):
    client = build_catalogue(tmp_path, generate_records(5, 40))
    delete_artist(client.catalogue, "r:3")
    edits = [
        {"id": "r:1", "tags": {"glitch-folk": 4, "rock": 2}},
        {"id": "r:2", "tags": {"glitch folk": 9}},
    ]
    assert_paper_scores_match(build_catalogue(tmp_path, edits))


def test_paper_scores_on_starter_catalogue_match_stock_reader(tmp_path):
    assert_paper_scores_match(
        build_catalogue(tmp_path, msgspec.to_builtins(read_starter_records())), seed_step=20
    )


def test_documented_example_after_edit_prints_live_artists_by_votes(tmp_path, monkeypatch, capsys):
    records = [
        {"id": "a", "name": "Ann", "tags": {"trip hop": 2}},
        {"id": "b", "name": "Bo", "tags": {"folk": 5}},
        {"id": "c", "name": "Cy", "tags": {"Trip-Hop": 7}},
    ]
    build_catalogue(tmp_path / "index_data", records)
    build_catalogue(tmp_path / "index_data", [{"id": "a", "tags": {"trip hop": 3}}])
    page = (Path(__file__).parents[3] / "docs" / "whoosh.md").read_text("utf-8")
    (example,) = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == ["c 7", "a 3"]

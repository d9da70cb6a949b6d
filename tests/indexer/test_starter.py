from tagaura.domain.artist_names import make_name_key
from tagaura.domain.tag_rules import TagRules
from tagaura.indexer.starter import read_starter_records


def test_starter_records_are_complete_and_have_no_mbids():
    records, rules = read_starter_records(), TagRules.load()
    assert len({make_name_key(record.name) for record in records}) == len(records) >= 400
    for record in records:
        assert not record.mbid
        assert record.bio and record.links and record.listeners
        assert len(rules.build_aura(record.tags, name=record.name)) >= 8


def test_similar_starter_artists_return_full_lists(starter_client):
    for record in read_starter_records()[::9]:
        assert len(starter_client.similar(record.id, limit=5).results) == 5

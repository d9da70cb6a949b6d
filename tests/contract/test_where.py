"""The `where` option, compared with Whoosh's own parser and searcher."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import analysis, fields
from whoosh.filedb.filestore import RamStorage
from whoosh.qparser import GtLtPlugin, QueryParser

from harness.factories import build_catalogue
from tagaura.errors import InvalidError
from tests.contract.catalogues import TAGS, WORDS, generate_records

ARTIST_COUNT = 70
#: The last three are stop words or single characters.
PROSE_WORDS = [*WORDS[:4], "disbanded", "the", "x"]
COUNTRIES, TYPES = ["JP", "GB", "NO"], ["Group", "Person"]


@pytest.fixture(scope="module")
def where_records():
    rng, records = random.Random(2), generate_records(seed=2, size=ARTIST_COUNT)
    for record in records:
        values = {
            "bio": ", ".join(rng.choices(PROSE_WORDS, k=3)).title(),
            "texts": {"reviews": " ".join(rng.choices(PROSE_WORDS, k=3))},
            "country": rng.choice(COUNTRIES),
            "type": rng.choice(TYPES),
            "tags": record["tags"] | {"dream pop": 40},
        }
        record |= {key: value for key, value in values.items() if rng.random() < 0.7}
    return records


@pytest.fixture(scope="module")
def client(open_on_backend, where_records, tmp_path_factory):
    return open_on_backend(build_catalogue(tmp_path_factory.mktemp("where"), where_records))


@pytest.fixture(scope="module")
def search_whoosh(client, where_records):
    """Search a stock Whoosh index of the records, whose tags are those of each artist's cloud."""
    prose = analysis.SimpleAnalyzer()
    schema = fields.Schema(
        id=fields.STORED,
        tags=fields.TEXT(analysis.CommaSeparatedTokenizer()),
        bio=fields.TEXT(prose),
        reviews=fields.TEXT(prose),
        country=fields.KEYWORD(lowercase=True),
        type=fields.KEYWORD(lowercase=True),
        begin=fields.NUMERIC(int),
        end=fields.NUMERIC(int),
    )
    index = RamStorage().create_index(schema)
    with index.writer() as writer:
        for record in where_records:
            tags = ",".join(tag.tag for tag in client.artist(record["id"]).aura)
            values = record | record.get("texts", {}) | {"tags": tags}
            writer.add_document(**{key: values[key] for key in values if key in schema})
    parser = QueryParser("tags", schema)
    parser.add_plugin(GtLtPlugin())
    with index.searcher() as searcher:
        yield lambda text: {
            searcher.stored_fields(number)["id"]
            for number in searcher.docs_for_query(parser.parse(text))
        }


def format_with(template, *values):
    return st.builds(template.format, *map(st.sampled_from, values))


YEARS = range(1945, 2045, 3)
TERMS = st.one_of(
    format_with("{}{}", ["", "tags:"], [*TAGS[:5], '"dream pop"', "'dream pop'", "absent"]),
    format_with("{}:{}", ["bio", "reviews"], [*PROSE_WORDS, '"Fjord"', "piano-violin", "absent"]),
    format_with("{}:({} {} {})", ["bio", "reviews"], PROSE_WORDS, ["AND", "OR", ""], PROSE_WORDS),
    format_with("country:{}", [*COUNTRIES, "jp", "FR"]),
    format_with("type:{}", [*TYPES, "group", "choir"]),
    format_with("{}:{}{}", ["begin", "end"], ["", ">", "<=", ">=", "<"], YEARS),
    format_with("{}:{}{} TO {}{}", ["begin", "end"], "[{", YEARS[:15], YEARS[16:], "]}"),
    format_with("{}:[{} TO]", ["begin", "end"], YEARS),
)
QUERIES = st.recursive(
    TERMS,
    lambda operands: st.one_of(
        st.builds("{} {} {}".format, operands, st.sampled_from(["AND", "OR", "OR", ""]), operands),
        st.builds("({})".format, operands),
        st.builds("NOT ({})".format, operands),
        st.builds("NOT {}".format, TERMS),
    ),
    max_leaves=6,
)


def list_ids(response):
    return [result.id for result in response.results]


@settings(max_examples=100)
@given(where=QUERIES)
def test_artist_list_equals_whoosh_searcher(client, search_whoosh, where):
    response, expected = client.artists(where=where, limit=ARTIST_COUNT), search_whoosh(where)
    assert (set(list_ids(response)), response.total) == (expected, len(expected))


@settings(max_examples=10)
@given(where=QUERIES)
def test_every_ranking_equals_ranking_within_whoosh_matches(client, search_whoosh, where):
    within = sorted(search_whoosh(where))
    for rank in (
        lambda **options: client.similar("r:1", **options),
        lambda **options: client.steer(tags=["dream pop"], **options),
        lambda **options: client.recommend(artists=["r:1", "r:2"], **options),
    ):
        assert list_ids(rank(where=where)) == list_ids(rank(within=within))


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *["stylea", "tags:", "bio:", "begin:", "1990", " ", " ", "(", ")", "[", "]", "TO"],
                *[" AND ", " OR ", "NOT ", " ANDNOT ", " ANDMAYBE ", "REQUIRE ", *"\"'<>:*\né"],
            ]
        ),
        max_size=9,
    ).map("".join)
)
def test_any_text_gives_results_or_positioned_error(client, where):
    try:
        assert client.artists(where=where).total <= ARTIST_COUNT
    except InvalidError as error:
        assert 0 <= error.members["position"] <= len(where)


@pytest.mark.parametrize(
    ("where", "position", "cause"),
    [
        ("stylea AND contry:JP", 11, "Did you mean 'country'"),
        ("stylea AND (styleb OR stylec", 11, "not closed"),
        ("stylea)", 6, "not opened"),
        ("stylea AND OR styleb", 11, "a term is expected"),
        ("stylea AND", 7, "operator"),
        ("stylea or styleb", 7, "upper case"),
        ("stylea -styleb", 7, "NOT"),
        ('tags:"dream pop', 5, "quotation mark"),
        ("tags: stylea", 0, "without a space"),
        ("style*", 0, "wildcards"),
        ("begin:[1990 1999]", 6, "TO"),
        ("begin:nineties", 6, "not a year"),
        ("tags:[a TO b]", 5, "take a range"),
        ("country:Japan", 8, "two-letter"),
        ('bio:"fjord piano"', 4, r"bio:\(fjord AND piano\)"),
        ("{!terms f=id}1", 0, "range"),
        ("a " * 101, 200, "100 terms"),
        ("(" * 21 + "a" + ")" * 21, 20, "20 nested"),
    ],
)
def test_bad_query_error_gives_cause_and_position(client, where, position, cause):
    with pytest.raises(InvalidError, match=cause) as raised:
        client.similar("r:1", where=where)
    assert raised.value.members == {"field": "where", "position": position}


def test_overlong_query_is_refused(client):
    with pytest.raises(InvalidError, match=r"`where`.*2000"):
        client.artists(where="a" * 2_001)


def test_and_not_equals_negated_conjunct(client):
    assert client.artists(where="stylea ANDNOT bio:the") == client.artists(
        where="stylea NOT bio:the"
    )


def test_active_range_overlaps_career(client, where_records):
    expected = {
        record["id"]
        for record in where_records
        if record.get("begin", 9999) <= 1979 and record.get("end", 9999) >= 1975
    }
    assert set(list_ids(client.artists(where="active:[1975 TO 1979]", limit=100))) == expected


def test_paper_model_counts_one_vote_as_a_tag(client):
    options = {"model": "paper", "limit": 100}
    filtered = client.similar("r:1", where="styleb", **options).results
    assert filtered == client.similar("r:1", must=["styleb"], **options).results != []


def test_unknown_tag_empties_ranking_with_suggestion(client):
    response = client.similar("r:1", where='tags:"dreem pop"')
    assert response.emptied_by.option == "where"
    assert "Did you mean 'dream pop'" in response.notes[0]


def test_field_without_values_gets_a_note(random_client):
    assert random_client.artists(where="type:group").notes == [
        "No artist in the catalogue has a `type`."
    ]

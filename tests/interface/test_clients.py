"""One contract for `tagaura.open(directory)` and `tagaura.open(url)`."""

import json
import subprocess
import sys

import pytest

import tagaura
from harness.factories import find_free_port, run_tagaura
from tagaura import errors
from tagaura.schemas.responses import Problem
from tests.interface.conftest import EXTRA_RECORD

NAME = EXTRA_RECORD["name"]
QUERIES = {
    "similar": lambda client: client.similar(NAME, fields={"tags": 1, "bio": 0.5}, reasons="all"),
    "long list": lambda client: client.similar("r:1", within=[f"r:{n}" for n in range(15_000)]),
    "empty list": lambda client: client.similar("r:1", within=[]),
    "batch": lambda client: client.similar_batch([NAME, "Nobody", ""], never="stylec"),
    "steer": lambda client: client.steer([NAME], [{"tag": "stylec", "weight": -1}], limit=3),
    "phrase": lambda client: client.steer(phrase="like Number 1 but more stylec"),
    "parse phrase": lambda client: client.parse_phrase("more stylec"),
    "recommend": lambda client: client.recommend(artists=[NAME], sources={"experts": 0}),
    "why not": lambda client: client.why_not("r:2", artists=[NAME], where="NOT stylea"),
    "compare": lambda client: client.compare(NAME, "r:2"),
    "search": lambda client: client.search("fjord", field="bio"),
    "artist": lambda client: client.artist(NAME, cloud="frequent"),
    "artists": lambda client: client.artists(where="stylea OR bio:fjord", offset=2),
    "lookup": lambda client: client.lookup([NAME, "Nobody"]),
    "tag": lambda client: client.tag("stylea", limit=2),
    "tags": lambda client: client.tags(),
}
FAILING_QUERIES = {
    "unknown artist": (errors.NotFoundError, lambda client: client.similar("Numbr 12")),
    "unknown tag": (errors.NotFoundError, lambda client: client.steer(tags=["stile"])),
    "unknown listener": (errors.NotFoundError, lambda client: client.recommend("nobody")),
    "unknown cloud": (errors.NotFoundError, lambda client: client.clouds.run("none", must="a")),
    "unknown option": (errors.InvalidError, lambda client: client.similar(NAME, limt=3)),
    "bad filter": (errors.InvalidError, lambda client: client.artists(where="(stylea")),
    "bad batch field": (errors.InvalidError, lambda c: c.similar_batch([NAME], fields="tagz")),
    "too many artists": (errors.InvalidError, lambda client: client.lookup([NAME] * 1_001)),
    "costly batch": (errors.TooLargeError, lambda c: c.similar_batch([NAME] * 51, limit=1_000)),
    "many batch filters": (
        errors.TooLargeError,
        lambda c: c.similar_batch([NAME] * 1_000, limit=40, has_mbid=True, percentile_min=0),
    ),
    "unknown key": (errors.InvalidError, lambda c: c.add_artists([{"name": "A", "tagz": {}}])),
    "no name": (errors.InvalidError, lambda c: c.add_artists([{"name": "A"}, {"id": "new"}])),
}


@pytest.mark.parametrize("name", QUERIES)
def test_query_equals_reference(client, reference_client, name):
    assert QUERIES[name](client) == QUERIES[name](reference_client)


@pytest.mark.parametrize("name", FAILING_QUERIES)
def test_error_equals_reference(client, reference_client, name):
    error_class, run_query = FAILING_QUERIES[name]
    with pytest.raises(error_class) as raised:
        run_query(client)
    with pytest.raises(error_class) as expected:
        run_query(reference_client)
    assert raised.value.problem() == expected.value.problem()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "paper", "reasons": "all", "offset": 2},
        {"where": "styleb OR absent", "exclude": ["r:5", "Nobody"], "reasons": 1},
        {"diversity": 0.5, "never": ["stylec"], "include_related": False},
        {"within": ["r:3"], "max_terms": 2},
    ],
)
def test_batch_entry_equals_single_request(client, options):
    artists = [*(f"r:{number}" for number in range(12)), NAME, "r:1"]
    expected = [client.similar(artist, **options) for artist in artists]
    assert client.similar_batch(artists, **options).results == expected


def test_bad_batch_entries_fail_alone(client):
    entries = ["Numbr 12", "", None, {"artist": "r:1"}, "x" * 1_001, "r:1"]
    *problems, ranking = client.similar_batch(entries).results
    assert all(isinstance(problem, Problem) for problem in problems)
    assert [problem.status for problem in problems] == [404, 400, 400, 400, 400]
    assert "Number 12" in problems[0].suggestions
    assert ranking.seeds[0].id == "r:1"


def test_lookup_keeps_order_and_repeats(client):
    uri = f"spotify:artist:{EXTRA_RECORD['external_ids']['spotify']}"
    results = client.lookup(["r:2", uri, "spotify:artist:0", "", ["r:1"], "number 2"]).results
    assert [artist and artist.id for artist in results] == ["r:2", "x:1", None, None, None, "r:2"]


def test_to_dicts_gives_flat_rows_with_equal_keys(client):
    options = {"within": ["x:1", "r:1", "r:2", "r:3"], "tags": ["stylea"]}
    for response in (client.steer(**options), client.recommend(**options), client.artists()):
        rows = response.to_dicts()
        assert [row["id"] for row in rows] == [result.id for result in response.results]
        assert len(rows) > 1 and len({tuple(row) for row in rows}) == 1
        assert not any(isinstance(value, dict | list) for row in rows for value in row.values())
        cells = {row["id"]: (row["metadata.shelf.row"], row["metadata.formats"]) for row in rows}
        assert cells.pop("x:1") == (4, '["LP","CD"]')
        assert set(cells.values()) == {(None, None)}


def test_listener_and_cloud_methods_change_stored_data(client):
    listeners, clouds = client.listeners, client.clouds
    listeners.add("bob")
    assert listeners.add("ann", friends=["bob"]).pending_friends == ["bob"]
    assert listeners.record("ann", [{"artist": NAME, "count": 3}, {"artist": "r:1"}]).plays == 4
    assert listeners.block("ann", tags=["stylec"]).blocked_tags == ["stylec"]
    assert listeners.export("ann").listener == listeners.show("ann")
    assert [listener.name for listener in listeners.all(q="an").listeners] == ["ann"]
    assert len(listeners.cloud("ann", limit=2).tags) == 2
    assert listeners.similar("ann").results == []
    assert listeners.clusters("ann", clusters=1).clusters[0].size == 2
    assert client.recommend("ann").profile[0].id == "x:1"
    saved = clouds.save("calm", {"artists": [NAME], "limit": 4}, "ann")
    assert clouds.all("ann").clouds == [saved]
    assert clouds.run("calm", "ann") == client.similar(NAME, limit=4, listener="ann")
    expected = client.similar(NAME, limit=4, listener="ann", must=["styled"])
    assert clouds.run("calm", "ann", must=["styled"]) == expected
    assert clouds.delete("calm", "ann").clouds == []
    assert not listeners.share("ann", undo=True, reindex=False).shared
    assert listeners.delete("ann").job is None
    assert [listener.name for listener in listeners.all().listeners] == ["bob"]


def test_added_artists_serve_when_the_call_returns(client):
    """This changes the client's index, so it is the last test that compares with the reference."""
    records = ({"id": f"new:{n}", "name": f"New {n}", "texts": {"notes": "Zither"}} for n in (1, 2))
    stored = client.add_artists(records)
    assert (stored.ids, stored.created, stored.job) == (["new:1", "new:2"], 2, None)
    assert [result.id for result in client.similar("new:1").results] == ["new:2"]


@pytest.mark.parametrize("token", [None, "wrong", "wröng €"])
def test_remote_write_without_valid_token_is_unauthorized(server_url, token):
    with pytest.raises(errors.UnauthorizedError):
        tagaura.open(server_url, token=token).add_artists([{"name": "Low"}])


def test_unreachable_server_is_unavailable():
    with pytest.raises(errors.UnavailableError, match="ConnectionError"):
        tagaura.open(f"http://127.0.0.1:{find_free_port()}").tags()


@pytest.mark.parametrize("url", ["http://", "http://me:secret@127.0.0.1", "http://127.0.0.1:port"])
def test_malformed_url_is_refused_without_quoting_it(url):
    with pytest.raises(errors.InvalidError, match=r"^The URL must have the form [^@]*$"):
        tagaura.open(url)


def test_clients_import_only_the_libraries_that_they_use(server_url):
    script = (
        f"import sys, tagaura; tagaura.open({server_url!r}).tags(); print('numba' in sys.modules)",
        "import sys, tagaura.client; print(not {'requests', 'whoosh'}.isdisjoint(sys.modules))",
    )
    for code in script:
        assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_import_and_restore_keep_application_data(tmp_path):
    records = [EXTRA_RECORD | {"id": name, "texts": {"notes": "Zither"}} for name in "ab"]
    (tmp_path / "artists.json").write_text(json.dumps(records))
    for directory, *arguments in (
        ("first", "import", tmp_path / "artists.json", "--no-reindex"),
        ("first", "export", "-o", tmp_path / "export.jsonl"),
        ("second", "import", tmp_path / "export.jsonl"),
    ):
        process = run_tagaura(tmp_path / directory, *arguments)
        assert process.returncode == 0, process.stderr
    (result,) = tagaura.open(tmp_path / "second").similar("a", where="notes:zither").results
    assert (result.id, result.metadata) == ("b", EXTRA_RECORD["metadata"])

"""The weekly list and its Atom feed."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import feedparser
import pytest

import tagaura
from harness.factories import build_catalogue
from tagaura.discoveries import api, selection
from tagaura.errors import NotFoundError

PLAYED_NAMES = [f"Band {n}" for n in (*range(8), 56, 57, 58, 59)]


@pytest.fixture
def advance_week(monkeypatch):
    weeks = [date(2030, 1, 7)]
    monkeypatch.setattr(api, "get_current_week", lambda: weeks[-1])
    return lambda: weeks.append(weeks[-1] + timedelta(weeks=1))


@pytest.fixture
def site(open_site, advance_week):
    site = open_site()
    site.client.listeners.record("ann", [{"artist": name} for name in PLAYED_NAMES])
    return site


def get_names(client):
    return [result.name for result in client.discoveries.show("ann").results]


def test_current_week_starts_on_monday():
    week = api.get_current_week()
    assert week.weekday() == 0 and 0 <= (date.today() - week).days <= 7


def test_list_spans_tastes_and_is_explained(site):
    body = site.http.get("/api/v1/listener/discoveries?listener=ann", headers=site.headers).json
    results = body["results"]
    assert (body["week"], len(results)) == ("2030-01-07", selection.LIST_LENGTH)
    jazz_results = [result for result in results if int(result["name"].split()[1]) >= 40]
    assert 2 <= len(jazz_results) <= 4 and all("bebop" in row["taste"] for row in jazz_results)
    for result in results:
        total = sum(reason["contribution"] for reason in result["reasons"]) + result["rest"]
        assert total == pytest.approx(result["score"])


def test_list_is_stable_all_week(site, writable_directory):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: get_names(site.client), range(3))
    assert others == [first, first]
    site.client.listeners.record("ann", [{"artist": first[0]}, {"artist": "AC/DC", "count": 999}])
    site.client.discoveries.set_feedback("ann", first[1], "dislike")
    newcomer = {"name": "Newcomer", "tags": {"shoegaze": 60, "dream pop": 5}}
    assert get_names(build_catalogue(writable_directory, [newcomer])) == first


def test_later_weeks_repeat_nothing_shown_played_or_blocked(site, advance_week):
    site.client.listeners.block("ann", artists=["Band 8"])
    names = [*PLAYED_NAMES, "Band 8"]
    while weekly_names := get_names(site.client):
        names += weekly_names
        advance_week()
    assert sorted(names) == sorted(f"Band {n}" for n in range(60))


def test_empty_profile_gets_a_note_and_a_list_once_it_has_plays(open_site):
    client = open_site().client
    assert (get_names(client), len(client.discoveries.show("ann").notes)) == ([], 1)
    client.listeners.record("ann", [{"artist": "Band 1"}])
    assert len(get_names(client)) == selection.LIST_LENGTH


def test_feedback_is_exclusive_and_reversible(site):
    name, client = get_names(site.client)[0], site.client
    for feedback in ("like", "known", "dislike", None):
        assert (
            client.discoveries.set_feedback("ann", name, feedback).results[0].feedback == feedback
        )
        profile = client.listeners.show("ann")
        counts = (len(profile.likes), len(profile.dislikes))
        assert counts == (feedback == "like", feedback == "dislike")
        recommended_names = [result.name for result in client.recommend("ann", limit=99).results]
        assert (name in recommended_names) == (feedback is None)
    with pytest.raises(NotFoundError, match="none of the weekly lists"):
        client.discoveries.set_feedback("ann", "AC/DC", "like")


@pytest.mark.parametrize("feedback", ["like", "known", "dislike"])
def test_feedback_shapes_the_next_list(site, advance_week, writable_directory, tmp_path, feedback):
    if feedback == "known":
        counts = [{"id": f"t:{n}", "listeners": 10**6 // (n % 40 + 1) ** 3} for n in range(60)]
        build_catalogue(writable_directory, counts)
    results = site.client.discoveries.show("ann").results
    site.client.catalogue.truncate_journal()
    control = tagaura.open(shutil.copytree(writable_directory, tmp_path / "control"))
    for result in results:
        if feedback == "known" or "bebop" in result.taste:
            site.client.discoveries.set_feedback("ann", result.id, feedback)
    advance_week()
    unchanged, shaped = (
        client.discoveries.show("ann").results for client in (control, site.client)
    )
    unchanged_jazz, shaped_jazz = (
        sum("bebop" in result.taste for result in rows) for rows in (unchanged, shaped)
    )
    if feedback == "known":  # a higher number is a less listened artist
        unchanged_rank, shaped_rank = (
            sum(int(result.name.split()[1]) for result in rows) for rows in (unchanged, shaped)
        )
        assert shaped_rank > unchanged_rank
    else:
        assert shaped_jazz > unchanged_jazz if feedback == "like" else shaped_jazz < unchanged_jazz


def test_feed_is_valid_private_and_revocable(open_site, advance_week):
    site = open_site(require_sign_in=True)
    site.client.listeners.record("ann", [{"artist": "AC/DC"}, {"artist": "Band 1"}])

    def create_feed():
        return site.http.post(
            "/api/v1/listener/feed", json={"listener": "ann"}, headers=site.headers
        )

    old_url, url = create_feed().json["url"], create_feed().json["url"]
    assert site.http.get(old_url).status_code == 401
    feed = feedparser.parse(site.http.get(url).data)
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert [entry.title for entry in feed.entries] == get_names(site.client)
    assert '<Björk> & "Co"' in [entry.title for entry in feed.entries]
    advance_week()
    later_ids = [entry.id for entry in feedparser.parse(site.http.get(url).data).entries]
    assert len(set(later_ids)) == 20 and later_ids[10:] == [entry.id for entry in feed.entries]
    assert url.rpartition("=")[2] not in "".join(site.client.catalogue.db.iterdump())
    site.http.delete("/api/v1/listener/feed?listener=ann", headers=site.headers)
    assert site.http.get(url).status_code == 401


def test_list_made_on_the_starter_survives_its_replacement(tmp_path, starter_client):
    client = tagaura.open(
        shutil.copytree(starter_client.settings.data_directory.root, tmp_path / "d")
    )
    client.listeners.record("ann", [{"artist": "Portishead"}])
    names = get_names(client)
    client = build_catalogue(
        tmp_path / "d", [{"id": "new:1", "name": names[1], "tags": {"trip hop": 9}}]
    )
    results = client.discoveries.show("ann").results
    assert ([result.name for result in results], results[1].id) == (names, "new:1")


def test_listener_export_has_weekly_lists_and_playlists(open_site, navidrome):
    client = open_site(navidrome).client
    client.listeners.record("ann", [{"artist": "Band 1"}])
    name = get_names(client)[0]
    client.discoveries.set_feedback("ann", name, "known")
    client.playlists.save("Mine", listener="ann")
    client.connections.add("ann", "subsonic")
    export = client.listeners.export("ann")
    assert (export.discoveries[0].name, export.discoveries[0].known) == (name, True)
    assert (export.playlists[0].name, export.connections[0].service) == ("Mine", "subsonic")


def test_starter_list_is_replaced_when_own_catalogue_goes_live(starter_client, tmp_path):
    directory = shutil.copytree(starter_client.settings.data_directory.root, tmp_path / "data")
    client = tagaura.open(directory)
    client.listeners.record("ann", [{"artist": "Portishead"}])
    assert len(get_names(client)) == selection.LIST_LENGTH
    records = [{"name": name, "tags": {"trip hop": 5}} for name in ("Portishead", "Newcomer")]
    client = build_catalogue(directory, [*records, {"name": "Other", "tags": {"dub": 1}}])
    assert get_names(client) == get_names(client) == ["Newcomer"]

"""From an empty data directory to a playlist on a music server, in the browser alone."""

import pytest
from playwright.sync_api import expect

from harness.dump_data import MirrorSize
from harness.dump_mirror import generate_mirror
from harness.factories import run_server
from harness.fakes.music_collection import PASSWORDS, MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from harness.fakes.services import FakeServices
from harness.fakes.wikimedia_bulk import WikimediaBulkServer
from harness.mirror_server import MirrorServer, run_in_thread

from .page_driver import PageDriver

MIRROR_SIZE = MirrorSize(240, 400, 480, 260, cluster_count=4, mean_list_length=12)
JOB_TIMEOUT_MS = 300_000


@pytest.fixture
def artists(tmp_path):
    return generate_mirror(tmp_path / "mirror", MIRROR_SIZE)


@pytest.fixture
def navidrome(artists):
    collection = MusicCollection({artist.name: artist.mbid for artist in artists[:60]})
    with FakeNavidrome(collection) as server:
        yield server


@pytest.fixture
def driver(browser_context, artists, tmp_path):
    """A tab on a server with no data, whose every outside service is on loopback."""
    with (
        FakeServices() as services,
        run_in_thread(MirrorServer(tmp_path / "mirror")) as mirror,
        run_in_thread(WikimediaBulkServer()) as wikimedia,
    ):
        wikimedia.rows_by_property["title"] = [(artist.mbid, artist.name) for artist in artists]
        wikimedia.wikitext_by_title = {artists[0].name: "They are a band from Duluth."}
        settings = services.build_setting_values(
            metabrainz_dumps_url=mirror.url,
            wikidata_query_url=f"{wikimedia.url}/sparql",
            wikipedia_url=f"{wikimedia.url}/api.php",
            contact=None,
        )
        with run_server(tmp_path / "data", **settings) as url, browser_context.new_page() as page:
            page_driver = PageDriver(page, f"{url}/")
            yield page_driver
            assert page_driver.errors == []


def test_first_run_ends_with_a_playlist(axe_source, navidrome, driver, artists):
    page = driver.page
    driver.open_page("setup", signed_in=True)
    driver.expect_heading("Set up Tagaura")
    catalogue_step, server_step, *_ = page.locator(".setup-step").all()
    page.get_by_label("Your e-mail address").fill("operator@example.org")
    driver.click_button("Check the size first")
    expect(driver.get_by_role("list", "Downloads")).to_contain_text("127.0.0.1")
    driver.check_accessibility("setup-catalogue")
    driver.click_button("Download")
    expect(catalogue_step).to_contain_text("artists in the catalogue.", timeout=JOB_TIMEOUT_MS)
    expect(catalogue_step.locator(".badge")).to_have_text("done")
    driver.click_button("Next")

    for label, text in {"Address": navidrome.url, "User": "admin", "Password": "wrong"}.items():
        page.get_by_label(label, exact=True).fill(text)
    driver.click_button("Test")
    driver.expect_text("subsonic_password is wrong")
    page.get_by_label("Password", exact=True).fill(PASSWORDS["admin"])
    driver.click_button("Test")
    driver.expect_text("It works: the server lists 60 artists.")
    driver.click_button("Save")
    expect(server_step).to_contain_text("Read 60 artists from subsonic.", timeout=JOB_TIMEOUT_MS)
    page.reload()
    expect(server_step).to_contain_text("Connected to Subsonic.")
    expect(page.get_by_label("Password", exact=True)).to_have_value("")
    driver.check_accessibility("setup-server")
    driver.click_button("Next")

    played_artists = [artist for artist in artists[:60] if artist.cluster == artists[0].cluster][:4]
    rows = [f"{artist.name},{20 + index}\n" for index, artist in enumerate(played_artists)]
    page.get_by_label("Whose listening is it?").fill("Ann")
    driver.upload_files(
        {
            "2025.csv": "".join(["artist,plays\n", *rows[:2]]),
            "2026.csv": "".join(["artist,plays\n", *rows[2:], "Nobody Known,14\n"]),
        }
    )
    driver.expect_text("Ann has 100 plays of 5 artists.")
    driver.check_accessibility("setup-histories")
    driver.click_button("Next")
    with page.expect_response("**/api/v1/settings"):
        page.get_by_label("Require sign-in for everything").check()
    driver.click_button("Skip")

    driver.get_by_role("link", "See recommendations").click()
    driver.expect_heading("The taste of Ann")
    driver.click_button(f"Like {driver.get_result_names()[0]}")
    expect(driver.get_by_role("list", "Liked")).to_be_visible()
    driver.check_accessibility("recommend-listener")
    driver.click_button("Playlist")
    page.get_by_label("Name", exact=True).fill("First finds")
    driver.click_button("Save to your music server")
    driver.expect_text("Open your music app to play it.")
    (playlist,) = navidrome.playlists.values()
    assert playlist["name"] == "First finds"
    artist_by_track = {track.id: track.artist for track in navidrome.collection.tracks}
    listed_names = {artist_by_track[entry["id"]] for entry in playlist["entry"]}
    assert len(listed_names) >= 5

    page.keyboard.press("Escape")
    driver.click_button("Sign out")
    driver.expect_heading("Sign in")

"""The weekly list, photos, Lidarr, playlists and connections, as a listener and the operator."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from harness.browser import DESKTOP_VIEWPORT
from harness.factories import build_catalogue
from harness.fakes.commons import FakeCommons
from harness.fakes.lidarr import FakeLidarr
from harness.fakes.listenbrainz import USER_TOKEN, FakeListenBrainz
from harness.fakes.loopback import LoopbackServer
from harness.fakes.music_collection import PASSWORDS, MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from tagaura.accounts.tokens import create_token
from tagaura.music_library.refresh import refresh_libraries
from tests.service.conftest import BANDS, create_http_client

from .catalogue import MARKUP_ARTIST
from .page_driver import PageDriver


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    """A server whose every outside service is a loopback stand-in, and the listener `ann`."""
    directory = tmp_path_factory.mktemp("household")
    records = [band | {"image": "Photo.png"} if n % 2 else band for n, band in enumerate(BANDS)]
    records[9] |= {"name": MARKUP_ARTIST}
    build_catalogue(directory, records)
    collection = MusicCollection(dict.fromkeys(f"Band {n}" for n in (1, 2, 4, 8, 57)))
    with ExitStack() as exit_stack:
        servers = (FakeNavidrome(collection), FakeLidarr(), FakeCommons(), FakeListenBrainz())
        navidrome, lidarr, commons, _ = map(exit_stack.enter_context, servers)
        values = {key: value for s in servers for key, value in s.build_setting_values().items()}
        del values["photo_sources"]  # the operator chooses them on the page
        app = create_http_client(directory, **values).application
        client = app.extensions["tagaura"]
        refresh_libraries(client.settings)
        client.listeners.record(
            "ann", [{"artist": f"Band {n}"} for n in (*range(8), 56, 57, 58, 59)]
        )
        url = exit_stack.enter_context(LoopbackServer(app)).url
        yield SimpleNamespace(
            url=f"{url}/", client=client, navidrome=navidrome, lidarr=lidarr, commons=commons
        )


@pytest.fixture
def open_browser(axe_source, browser_context, household):
    """A function that opens `path` in a new browser context, as a listener or as the operator."""
    drivers = []
    with ExitStack() as exit_stack:

        def open_path(path, listener=None):
            options = {"viewport": DESKTOP_VIEWPORT, "reduced_motion": "reduce"}
            context = exit_stack.enter_context(browser_context.browser.new_context(**options))
            drivers.append(PageDriver(context.new_page(), household.url))
            if listener:
                token = create_token(household.client.catalogue, listener, kind="session").token
                context.add_init_script(f"localStorage.setItem('tagaura.token:/', '{token}')")
            drivers[-1].open_page(path, signed_in=not listener)
            return drivers[-1]

        yield open_path
    assert [driver.errors for driver in drivers] == [[]] * len(drivers)


def test_weekly_list_has_feedback_photos_and_lidarr(open_browser, household):
    operator = open_browser("admin")
    operator.page.get_by_label("From Wikimedia Commons").check()
    operator.click_button("Save the photo sources")
    operator.page.get_by_label("Quality profile").select_option("Lossless")
    operator.page.get_by_label("Listeners who may add artists").fill("ann")
    operator.click_button("Save the Lidarr choices")
    expect(operator.page.get_by_text("Saved.")).to_have_count(2)
    operator.check_accessibility("admin-media")

    ann = open_browser("", "ann")
    ann.expect_heading("New this week")
    names = [result.name for result in household.client.discoveries.show("ann").results]
    expect(ann.page.locator(".discovery h2")).to_have_text(names)
    expect(ann.get_by_role("img", f"A photo of {MARKUP_ARTIST}")).to_be_visible()
    ann.expect_text("Photo: Example & Co, CC BY-SA 4.0, from Wikimedia Commons")
    expect(ann.page.locator(".discovery", has_text="Band 8")).to_contain_text("Owned")
    ann.click_button("Send to Lidarr: Band 10")
    ann.expect_text("Monitored")
    assert [artist["qualityProfileId"] for artist in household.lidarr.artists] == [2]
    for name, choice in zip(names, ["Like", "Know it already", "Not for me"], strict=False):
        button = ann.get_by_role("button", choice, ann.get_by_role("group", f"Feedback on {name}"))
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
    ann.check_accessibility("weekly-list")
    feedback = [result.feedback for result in household.client.discoveries.show("ann").results]
    assert feedback[:4] == ["like", "known", "dislike", None]

    ann.open_page("artist?artist=Band 11")
    expect(ann.get_by_role("img", "A photo of Band 11")).to_be_visible()
    expect(ann.get_by_role("link", "MusicBrainz: Band 11")).to_be_visible()
    ann.check_accessibility("artist-photo")

    household.client.listeners.add("newcomer")
    newcomer = open_browser("", "newcomer")
    newcomer.expect_text("Nothing new yet")
    newcomer.check_accessibility("weekly-list-empty")


@pytest.mark.parametrize("path", ["steer?like=Band 3", "recommend?like=Band 3"])
def test_result_rows_have_lidarr_controls(open_browser, household, path):
    operator = open_browser(path)
    expect(operator.page.locator(".result", has_text="Owned").first).to_be_visible()
    button = operator.page.locator(".result .lidarr-control button").first
    name = button.get_attribute("aria-label").removeprefix("Send to Lidarr: ")
    row = operator.page.locator(
        ".result", has=operator.page.get_by_role("link", name=name, exact=True)
    )
    artist_count = len(household.lidarr.artists)
    button.click()
    expect(row).to_contain_text("Monitored")
    assert len(household.lidarr.artists) == artist_count + 1
    operator.check_accessibility(f"lidarr-{path.partition('?')[0]}")


def test_listener_connects_accounts_and_manages_a_playlist(open_browser, household):
    ann, navidrome = open_browser("music", "ann"), household.navidrome
    ann.expected_errors += ["400", "503"]
    ann.check_accessibility("music-empty")
    ann.expected_errors += ["403"]
    ann.open_page("steer?like=Band 3")
    ann.click_button("Playlist")
    ann.click_button("Save to your music server")
    ann.get_by_role("link", "Connect your account").click()
    ann.page.get_by_label("User", exact=True).fill("ann")
    for password, message in [("wrong", "password is wrong"), (PASSWORDS["ann"], "Connected as")]:
        ann.page.get_by_label("Password").fill(password)
        ann.click_button("Connect")
        ann.expect_text(message)
    ann.page.get_by_label("ListenBrainz user token").fill(USER_TOKEN)
    ann.click_button("Start forwarding")
    ann.expect_text("ann_lb")

    ann.open_page("steer?like=Band 3")
    ann.click_button("Playlist")
    ann.page.get_by_label("Name", exact=True).fill("<b>Haze</b>")
    ann.page.get_by_label("Refresh it").select_option("Every week")
    navidrome.fault = 503
    ann.click_button("Save to your music server")
    ann.expect_text("Subsonic: HTTP 503")
    navidrome.fault, navidrome.reports_real_paths = None, True
    with ann.page.expect_download() as download:
        ann.click_button("Download M3U")
    assert download.value.path().read_text().count("#EXTINF") == 16
    ann.click_button("Save to your music server")
    ann.expect_text("Saved 16 tracks by 4 artists")
    ann.check_accessibility("playlist-dialog")
    assert [(row["name"], row["owner"]) for row in navidrome.playlists.values()] == [
        ("<b>Haze</b>", "ann")
    ]

    ann.get_by_role("link", "All playlists").click()
    ann.click_button("Refresh <b>Haze</b>")
    ann.expect_text("Refreshed")
    ann.click_button("Make a feed address")
    feed = ann.page.request.get(ann.page.get_by_role("textbox", name="Feed address").input_value())
    assert feed.text().count("<entry>") == 10
    ann.check_accessibility("music")
    ann.click_button("Delete <b>Haze</b>")
    ann.click_button("Delete")
    expect(ann.page.get_by_text("<b>Haze</b>")).to_have_count(0)
    assert navidrome.playlists == {}

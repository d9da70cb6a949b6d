"""The recommend page under double clicks, touch, large histories and failures."""

import json

import pytest
import requests
from playwright.sync_api import expect

from harness.browser import PHONE_VIEWPORT
from harness.factories import AUTH_HEADERS

from .page_driver import PageDriver
from .test_recommend import RECOMMEND_PATH, SEEDS


def add_listener(driver, name):
    driver.fetch_json("listener/events", {"listener": name, "events": [{"artist": SEEDS[0]}]})
    driver.open_page(f"recommend?listener={name}", signed_in=True)


def test_adventure_slider_changes_results_and_survives_a_reload(driver):
    driver.open_page(RECOMMEND_PATH)
    familiar_names = driver.get_result_names()
    driver.get_by_role("slider", "Familiar to adventurous").fill("1")
    driver.expect_api_results("recommend", artists=SEEDS, adventure=1)
    assert driver.get_result_names() != familiar_names
    driver.page.reload()
    driver.expect_api_results("recommend", artists=SEEDS, adventure=1)


def test_stored_like_and_dislike_can_be_taken_back_on_a_later_visit(driver):
    events = [
        {"artist": "Glitter Maps", "kind": "like"},
        {"artist": "Granite Maps", "kind": "dislike"},
    ]
    driver.fetch_json("listener/events", {"listener": "undecided", "events": events})
    add_listener(driver, "undecided")
    for label in ("Unlike Glitter Maps", "Stop disliking Granite Maps"):
        # Two quick clicks at one position would count as a double click.
        driver.get_by_role("button", label).press("Enter")
        expect(driver.get_by_role("button", label)).to_have_count(0)
    stored = driver.fetch_json("listener", listener="undecided")
    assert stored["likes"] == stored["dislikes"] == []


def test_double_click_blocks_one_artist(driver):
    driver.open_page(RECOMMEND_PATH)
    first_name = driver.get_result_names()[0]
    # The events' timestamps are explicit, so the test does not depend on the machine's speed.
    click_first_row = """(timeStamp) => {
      const click = new MouseEvent("click", { detail: 1, clientX: 9, clientY: 9, bubbles: true });
      Object.defineProperty(click, "timeStamp", { value: timeStamp });
      document.querySelector(".result [aria-label^=Block]").dispatchEvent(click);
    }"""
    for timestamp, blocked_count in ((1000, 1), (1450, 1), (3000, 2)):
        driver.page.evaluate(click_first_row, timestamp)
        assert first_name not in driver.get_result_names()
        assert driver.page.url.count("exclude=") == blocked_count


def test_removed_artist_past_the_profile_limit_keeps_its_row(driver):
    def set_profile_limit(route):
        route.continue_(post_data=json.dumps(route.request.post_data_json | {"profile_limit": 1}))

    driver.page.route("**/api/v1/recommend", set_profile_limit)
    driver.open_page("recommend")
    driver.upload_files({"plays.csv": "artist,plays\nGranite Owls,120\nGlitter Maps,100\n"})
    profile = driver.get_by_role("list", "Profile")
    driver.click_button("Remove Glitter Maps", profile)
    expect(profile.locator(".removed")).to_have_text("Glitter Maps")
    driver.click_button("Restore Glitter Maps", profile)
    expect(profile.locator(".removed")).to_have_count(0)


def test_dropped_files_give_the_same_results_as_a_stored_history(driver):
    mbid = driver.fetch_json("artist", artist="echo:2")["mbid"]
    unknown_rows = "".join(f"Stranger {n},,1\n" for n in range(564))
    files = {
        "first.csv": f"artist,mbid,plays\nEcho,{mbid},50\nGRANITE ÖWLS,,20\n",
        "second.csv": f"artist,mbid,plays\nGranite Maps,,5\n{unknown_rows}",
    }
    driver.fetch_json("listeners", {"listener": "uploader"})
    driver.open_page("account?listener=uploader", signed_in=True)
    driver.upload_files(files)
    driver.expect_text("567 kept")
    driver.open_page("recommend?listener=uploader")
    driver.expect_text("564 names not in this catalogue")
    driver.open_page("recommend")
    driver.upload_files(files)
    driver.expect_heading("The taste of 2 files")
    driver.expect_text("564 names not in this catalogue")
    expect(driver.page.locator('[data-node="profile:echo:2"]')).to_be_attached()
    driver.expect_api_results("recommend", listener="uploader")


def test_steering_keeps_blocked_artists_out_and_warns_of_played_ones(driver):
    driver.open_page("recommend")
    driver.upload_files({"plays.csv": "artist,plays\nGranite Owls,120\n"})
    driver.expect_heading("The taste of plays.csv")
    blocked = driver.get_result_names()[0]
    driver.click_button(f"Block {blocked}")
    driver.get_by_role("link", "Steer", driver.page.locator("main")).click()
    driver.expect_text("Steering can list artists that were already played.")
    assert blocked not in driver.get_result_names()


def test_sharing_a_listeners_mix_warns_that_their_blocklist_is_left_out(driver):
    driver.open_page("steer?listener=fan2", signed_in=True)
    driver.click_button("Share")
    driver.expect_text("their blocked artists can appear")


def test_operator_adds_a_listener_and_finds_them_without_accents(driver):
    driver.open_page("recommend", signed_in=True)
    driver.select_first_option("Find or add a listener", "Zoë")
    driver.expect_heading("Zoë")
    driver.open_page("recommend")
    driver.select_first_option("Find or add a listener", "zoe")
    driver.expect_heading("The taste of Zoë")


def test_signing_out_clears_other_tabs(driver):
    driver.open_page("recommend?listener=fan1", signed_in=True)
    with driver.page.context.new_page() as other_page:
        other_tab = PageDriver(other_page, driver.base_url)
        other_tab.open_page("admin", signed_in=True)
        other_tab.click_button("Sign out")
    expect(driver.get_by_role("link", "Sign in")).to_be_visible()
    expect(driver.page.locator("main")).not_to_contain_text("fan1")


@pytest.fixture
def phone_driver(browser_context, site_url):
    options = {"viewport": PHONE_VIEWPORT, "has_touch": True, "is_mobile": True}
    with browser_context.browser.new_context(reduced_motion="reduce", **options) as context:
        yield PageDriver(context.new_page(), site_url)


def send_swipe(driver, slider, step_x, step_y):
    """Touch `slider` a quarter of the way along, and move by the step ten times."""
    slider.scroll_into_view_if_needed()
    box, session = slider.bounding_box(), driver.page.context.new_cdp_session(driver.page)
    x, y = box["x"] + box["width"] / 4, box["y"] + box["height"] / 2
    for index in range(11):
        points = [{"x": x + index * step_x, "y": y + index * step_y}]
        event_type = "touchMove" if index else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_phone_swipe_moves_a_slider_only_if_it_is_horizontal(phone_driver):
    phone_driver.open_page(RECOMMEND_PATH)
    profile, page = phone_driver.get_by_role("list", "Profile"), phone_driver.page
    slider = phone_driver.get_by_role("slider", "Weight of Glitter Owls", profile)
    send_swipe(phone_driver, slider, 1, -10)
    page.wait_for_function("() => scrollY > 0")
    assert (slider.input_value(), "edit=" in page.url) == ("1", False)
    page.reload()
    send_swipe(phone_driver, slider, 12, 0)
    phone_driver.expect_api_results(
        "recommend", artists=[{"artist": SEEDS[0], "weight": 2}, SEEDS[1]]
    )


def test_phone_layout_fits_names_and_five_rows_of_a_source(phone_driver):
    phone_driver.open_page(RECOMMEND_PATH)
    page = phone_driver.page
    assert page.locator(".result .title").first.bounding_box()["width"] > 240
    items = phone_driver.get_by_role("list", "Aura items")
    items.scroll_into_view_if_needed()
    assert (
        items.bounding_box()["height"] >= 5 * items.locator(".item").first.bounding_box()["height"]
    )


def test_upload_past_the_limit_names_the_limit_and_what_to_do(driver):
    driver.open_page("recommend")
    driver.page.locator("input[type=file]").evaluate(
        """(input) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(33 << 20)], "large.json"));
          input.files = transfer.files;
          input.dispatchEvent(new Event("change"));
        }"""
    )
    driver.expect_text("this server takes 32 MB at a time. Put the files in a zip")


def test_export_of_a_failed_list_says_so(driver):
    driver.expected_errors.append("ERR_FAILED")
    driver.open_page(RECOMMEND_PATH)
    driver.page.route("**/api/v1/recommend", lambda route: route.abort())
    driver.get_by_role("radio", "Mixed").check()
    driver.expect_text("The server can’t be reached")
    driver.click_button("Export the list as CSV")
    driver.expect_text("There is no list to export.")


def test_like_on_a_deleted_listeners_page_does_not_add_them_again(driver):
    driver.expected_errors.append("404")
    add_listener(driver, "departed")
    url = f"{driver.base_url}api/v1/listener?listener=departed"
    requests.delete(url, headers=AUTH_HEADERS).raise_for_status()
    driver.click_button(f"Like {driver.get_result_names()[0]}")
    driver.expect_text("There is no listener called 'departed'.")
    assert driver.fetch_json("listeners", q="departed")["total"] == 0


def test_wording_of_one_play_and_of_unnamed_experts(driver):
    driver.fetch_json("listener/events", {"listener": "newcomer", "events": [{"artist": SEEDS[0]}]})
    driver.open_page("account?listener=newcomer", signed_in=True)
    driver.expect_text("1 play of 1 artist.")
    body = {"artists": SEEDS, "sources": {"aura": 0, "links": 0, "listeners": 0, "experts": 1}}
    response = requests.post(f"{driver.base_url}api/v1/recommend", json=body).json()
    assert (
        response["results"][0]["sentence"] == "Played by the listeners who know your artists best."
    )

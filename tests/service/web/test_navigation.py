"""Undo across pages, recovery from bad URLs, the compare form, and the artist page on a phone."""

import pytest
import requests
from playwright.sync_api import expect

from harness.browser import PHONE_VIEWPORT

ARTIST_PATH = "artist?artist=glitter:owls"


@pytest.mark.parametrize(
    ("role", "name"),
    [("button", "Block Glitter Kites"), ("button", "Less dance"), ("link", "Never")],
)
def test_step_from_artist_page_can_be_undone(driver, role, name):
    driver.open_page(ARTIST_PATH)
    initial_names = driver.get_result_names()
    driver.get_by_role(role, name).first.click()
    expect(driver.get_by_role("button", "Undo")).to_have_attribute("aria-disabled", "false")
    assert driver.get_result_names() != initial_names
    driver.click_button("Undo")
    expect(driver.result_links).to_have_text(initial_names)
    expect(driver.get_by_role("button", "Undo")).to_have_attribute("aria-disabled", "true")


@pytest.mark.parametrize("page_name", ["steer", "recommend"])
def test_undo_works_after_opening_result_and_going_back(driver, page_name):
    driver.open_page(f"{page_name}?like=glitter:owls")
    initial_names = driver.get_result_names()
    driver.click_button(f"Block {initial_names[0]}")
    driver.result_links.first.click()
    driver.expect_heading(initial_names[1])
    driver.page.go_back()
    driver.click_button("Undo")
    expect(driver.result_links).to_have_text(initial_names)


@pytest.mark.parametrize(
    ("path", "link_name", "expected_heading"),
    [
        (
            "steer?like=harbour:owls&like=Gliter Owls~2",
            "Glitter Owls",
            "Like Harbour Owls and Glitter Owls",
        ),
        ("steer?like=glitter:owls&never=dence", "dance", "Like Glitter Owls, but never dance"),
        ("steer?like=glitter:owls&popularity=huge", "Continue without it", "Like Glitter Owls"),
        ("tag?tag=metl", "metal", "metal"),
        (
            "compare?a=markup&b=Qqqq",
            "Go to the home page",
            "Find your next favourite artist, and see why.",
        ),
    ],
)
def test_bad_url_parameter_offers_link_that_works(driver, path, link_name, expected_heading):
    driver.expected_errors += ["400", "404"]
    driver.open_page(path)
    expect(driver.page.get_by_role("alert")).not_to_contain_text("Input should")
    driver.get_by_role("link", link_name).click()
    driver.expect_heading(expected_heading)


@pytest.mark.parametrize(
    ("path", "label", "name"),
    [("artist", "Name an artist", "Glitter Owls"), ("tag?tag=%20", "Name a tag", "metal")],
)
def test_page_without_name_asks_for_one(driver, path, label, name):
    driver.open_page(path)
    driver.select_first_option(label, name)
    driver.expect_heading(name)


def test_unknown_path_offers_search_for_last_segment(driver):
    driver.expected_errors.append("404")
    driver.open_page("artist/Glitter Owls")
    driver.expect_heading("No such page")
    driver.click_button("Search")
    driver.expect_heading("Everything for “Glitter Owls”")


@pytest.mark.parametrize(("path", "accept"), [("nowhere", "*/*"), ("api/v1/none", "text/html")])
def test_unknown_path_is_problem_document_for_programs(site_url, path, accept):
    response = requests.get(site_url + path, headers={"Accept": accept})
    assert (response.status_code, response.json()["status"]) == (404, 404)


def test_blank_cloud_name_is_refused_in_plain_words(driver):
    driver.open_page("steer?like=glitter:owls", signed_in=True)
    driver.click_button("Saved clouds")
    name_input = driver.page.get_by_label("Save this mix as")
    name_input.fill("   ")
    driver.click_button("Save")
    expect(name_input).to_have_js_property("validationMessage", "Give the cloud a name.")


def test_compare_keeps_typed_name_when_other_is_selected(driver):
    driver.open_page("compare")
    driver.get_by_role("combobox", "First artist").fill("glitter owls")
    driver.page.keyboard.press("Tab")
    driver.select_first_option("Second artist", "harbour kites")
    driver.expect_heading("Glitter Owls and Harbour Kites")


def test_similar_artists_start_on_first_phone_screen(driver):
    driver.page.set_viewport_size(PHONE_VIEWPORT)
    driver.open_page(ARTIST_PATH)
    box = driver.result_links.first.bounding_box()
    assert box["y"] + box["height"] < PHONE_VIEWPORT["height"]
    driver.get_by_role("link", "About").click()
    expect(driver.get_by_role("heading", "Aura")).to_be_in_viewport()

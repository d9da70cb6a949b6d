"""Search, and the home, artist, tag and compare pages."""

import re
from urllib.parse import quote

from playwright.sync_api import expect

from tagaura.index.manifest import STARTER_NOTICE

from .catalogue import MARKUP_ARTIST, MARKUP_BIO, MARKUP_TAG

SEARCH_LABEL = "Search artists and tags"


def test_search_homonyms_are_distinguished_and_keyboard_selectable(driver):
    driver.open_page()
    driver.get_by_role("combobox", SEARCH_LABEL).fill("ech")
    options = driver.page.get_by_role("option").filter(has_text="Echo")
    expect(options).to_have_count(2)
    first, second = (
        re.search("Leeds duo|Oslo band", text)[0] for text in options.all_inner_texts()
    )
    assert first != second
    driver.page.keyboard.press("ArrowDown")
    driver.page.keyboard.press("Enter")
    driver.expect_heading("Echo")
    expect(driver.page.locator(".metadata")).to_contain_text(second)
    expect(driver.page.get_by_role("link", name=first)).to_be_visible()


def test_home_form_artist_and_modifier_open_steering_page(driver):
    driver.open_page()
    driver.get_by_role("combobox", "An artist you love").fill("glitter owls")
    driver.get_by_role("combobox", "A twist, if you like").fill("indie")
    driver.page.keyboard.press("Enter")
    driver.expect_heading("Like Glitter Owls, but indie")
    assert all(name.startswith(("Harbour", "Echo")) for name in driver.get_result_names())


def test_search_like_but_phrase_opens_steering_page(driver):
    driver.open_page("compare")
    driver.select_first_option(SEARCH_LABEL, "like Granite Owls but recent")
    driver.expect_heading("Like Granite Owls, but started since 2000")
    assert set(driver.get_result_names()[:3]) == {"Granite Maps", "Granite Bells", "Granite Waves"}


def test_artist_page_renders_cloud_links_and_filterable_results(driver):
    driver.open_page("artist?artist=Glitter Owls")
    driver.expect_api_results("steer", artists=["Glitter Owls"])
    expect(driver.result_links).to_have_count(15)
    font_sizes = driver.page.locator(".cloud li").evaluate_all(
        "items => items.map(item => parseFloat(getComputedStyle(item).fontSize))"
    )
    assert font_sizes == sorted(font_sizes, reverse=True) and font_sizes[0] > font_sizes[-1]
    driver.expect_text("Wikipedia (CC BY-SA 4.0)")
    expect(driver.get_by_role("link", "Search YouTube for Glitter Owls")).to_have_attribute(
        "href", "https://www.youtube.com/results?search_query=Glitter%20Owls"
    )
    top_result = driver.fetch_json("similar", artist="Glitter Owls")["results"][0]
    row = driver.page.locator(".result").first
    expect(row).to_contain_text(top_result["sentence"])
    expect(row.get_by_role("img", name="Score made of: Tags")).to_be_visible()

    driver.get_by_role("radio", "Rarities").check()
    driver.expect_api_results("steer", artists=["Glitter Owls"], popularity="rarities")
    driver.click_button("catchy")
    driver.get_by_role("link", "Less").click()
    driver.expect_heading("Like Glitter Owls, but less catchy")


def test_artist_page_inferred_tags_have_text_label(driver):
    driver.open_page("artist?artist=untagged")
    expect(driver.page.locator(".cloud li").first).to_contain_text("(inferred)")
    driver.expect_text("tags are inferred")


def test_tag_page_lists_top_artists_and_similar_tags(driver):
    driver.open_page()
    driver.select_first_option(SEARCH_LABEL, "doom metal")
    driver.expect_heading("doom metal")
    expected_names = [
        artist["name"]
        for artist in driver.fetch_json("tag", tag="doom metal", limit=24)["top_artists"]
    ]
    expect(driver.page.locator(".card strong")).to_have_text(expected_names)
    driver.get_by_role("link", "heavy").click()
    driver.expect_heading("heavy")


def test_compare_page_renders_clouds_and_why_not_rank(driver):
    driver.open_page("compare?a=Glitter Owls")
    driver.select_first_option("Second artist", "harbour kites")
    driver.expect_heading("Glitter Owls and Harbour Kites")
    for cloud, tag in [("Glitter Owls", "dance"), ("In common", "pop"), ("Harbour Kites", "lo-fi")]:
        expect(driver.get_by_role("link", tag, driver.get_by_role("list", cloud))).to_be_visible()
    driver.select_first_option("Why not this artist?", "glitter foxes")
    rank = driver.fetch_json("why-not", {"artists": ["Glitter Owls"], "target": "Glitter Foxes"})[
        "rank"
    ]
    driver.expect_text(f"Glitter Foxes is number {rank},")


def test_pages_render_html_in_names_as_text(driver):
    name, tag = quote(MARKUP_ARTIST), quote(MARKUP_TAG, safe="")
    for path, texts in [
        (f"artist?artist={name}", [MARKUP_ARTIST, MARKUP_TAG, MARKUP_BIO]),
        (f"tag?tag={tag}", [MARKUP_ARTIST, MARKUP_TAG]),
        (f"compare?a={name}&b=formula", [MARKUP_ARTIST, MARKUP_TAG]),
        (f"steer?like=formula&tag={tag}", [MARKUP_ARTIST, MARKUP_TAG]),
        ("recommend?like=markup&like=formula", [MARKUP_ARTIST, MARKUP_TAG]),
        (f"search?q={name}", [MARKUP_ARTIST]),
    ]:
        driver.open_page(path)
        for text in texts:
            driver.expect_text(text)
        expect(driver.page.locator("main :is(img, script, b)")).to_have_count(0)
    driver.get_by_role("combobox", SEARCH_LABEL).fill(MARKUP_ARTIST)
    expect(driver.page.get_by_role("option").first).to_contain_text(MARKUP_ARTIST)


def test_artist_page_unknown_name_suggests_closest_match(driver):
    driver.expected_errors.append("404")
    driver.open_page("artist?artist=Gliter Owlz")
    driver.expect_heading("Not in this catalogue")
    driver.get_by_role("link", "Glitter Owls").click()
    driver.expect_heading("Glitter Owls")


def test_notice_starter_catalogue_is_visible(driver):
    driver.open_page()
    expect(driver.page.locator("#notice")).to_be_hidden()
    index = driver.fetch_json("index") | {"starter": True, "notes": [STARTER_NOTICE]}
    driver.page.route("**/api/v1/index", lambda route: route.fulfill(json=index))
    driver.open_page()
    driver.expect_text("model-labelled")


def test_theme_toggle_persists_across_page_loads(driver):
    driver.open_page("compare")
    body = driver.page.locator("body")
    light_background = body.evaluate("body => getComputedStyle(body).backgroundColor")
    driver.click_button("Dark theme")
    driver.open_page("compare")
    expect(body).not_to_have_css("background-color", light_background)
    driver.page.evaluate("localStorage.clear()")

"""Search, phrases and the facts on screen, with well-known artists and the traps of real data."""

import re

import pytest
from playwright.sync_api import expect

from harness.factories import build_catalogue, run_server
from harness.search_traps import STAR_BY_TYPO, generate_trap_records

from .page_driver import PageDriver

SEARCH_LABEL, TERM_LABEL = "Search artists and tags", "Add an artist or a tag"
HOME_LABEL, TWIST_LABEL = "An artist you love", "A twist, if you like"
STEER_PATH = "steer?like=Radiohead"


@pytest.fixture(scope="module")
def site_url(tmp_path_factory):
    """Replaces the package's server for this module, under the shared browser."""
    client = build_catalogue(tmp_path_factory.mktemp("traps"), generate_trap_records())
    with run_server(client.settings.data_directory.root) as url:
        yield f"{url}/"


def expect_first_option(driver, label, text, name, kind_pattern="Popular|Mainstream|Hipster"):
    driver.get_by_role("combobox", label).fill("")
    driver.get_by_role("combobox", label).fill(text)
    option = driver.page.get_by_role("option", selected=True)
    expect(option.locator("strong")).to_have_text(name)
    expect(option.locator(".option-kind")).to_have_text(re.compile(kind_pattern))


def test_artist_name_beats_stray_tag(driver):
    driver.open_page("steer")
    for text, name in {"madonna": "Madonna", "U2": "U2", "Bjork": "Björk", "acdc": "AC/DC"}.items():
        expect_first_option(driver, SEARCH_LABEL, text, name)
    expect_first_option(driver, SEARCH_LABEL, "ambient", "ambient", "Tag")
    driver.select_first_option(TERM_LABEL, "madonna")
    driver.expect_heading("Like Madonna")
    driver.select_first_option(SEARCH_LABEL, "The Beatles")
    driver.expect_heading("The Beatles")
    assert "artist?" in driver.page.url


def test_less_artist_turns_artist_down(driver):
    driver.open_page(STEER_PATH)
    name = driver.get_result_names()[3]
    driver.select_first_option(TERM_LABEL, f"less {name}")
    driver.expect_heading(f"Like Radiohead, but less like {name}")
    assert name not in driver.get_result_names()


def test_never_artist_leaves_artist_out(driver):
    driver.open_page(f"{STEER_PATH}&like=Blur")
    name = driver.get_result_names()[2]
    driver.select_first_option(TERM_LABEL, f"never {name}")
    driver.select_first_option(TERM_LABEL, "not Blur")
    driver.expect_heading("Like Radiohead")
    driver.expect_api_results("steer", artists=["Radiohead"], exclude=[name, "Blur"])
    driver.open_page("compare")
    driver.select_first_option(SEARCH_LABEL, "like Radiohead but not Muse")
    expect(driver.get_by_role("button", "Unblock Muse")).to_be_visible()
    driver.expect_api_results("steer", artists=["Radiohead"], exclude=["Muse"])


def test_must_tag_sets_rule(driver):
    driver.open_page(STEER_PATH)
    driver.select_first_option(TERM_LABEL, "must jazz")
    expect(driver.get_by_role("button", "Must jazz")).to_have_attribute("aria-pressed", "true")
    driver.expect_api_results("steer", artists=["Radiohead"], must=["jazz"])


def test_modifiers_do_what_they_say(driver):
    driver.open_page("compare")
    for modifier, heading in {
        "less popular": "less known",
        "indie and recent": "indie and started since 2000",
        "without rock or pop": "never rock or pop",
        "more electronic and less rock": "more electronic and less rock",
        "darker, from Japan": "more dark and from Japan",
    }.items():
        driver.select_first_option(SEARCH_LABEL, f"like Radiohead but {modifier}")
        driver.expect_heading(f"Like Radiohead, but {heading}")


def test_unknown_word_is_reported_and_not_applied(driver):
    driver.open_page(STEER_PATH)
    for label, text in [
        (SEARCH_LABEL, "like Radiohead but evver"),
        (TERM_LABEL, "evver"),
        (TERM_LABEL, "more jaz"),
    ]:
        driver.select_first_option(label, text)
        popup = driver.page.locator(".popup:visible")
        expect(popup).to_contain_text(f"Not understood: '{text.split()[-1]}'")
        driver.page.keyboard.press("Enter")
        expect(popup).to_be_visible()
        driver.expect_heading("Like Radiohead")
    driver.page.keyboard.press("ArrowDown")
    driver.page.keyboard.press("Enter")
    driver.expect_heading("Like Radiohead, but more jazz")


def test_name_with_keywords_opens_artist(driver):
    driver.open_page("compare")
    for name in ("Everything but the Girl", "No Doubt"):
        driver.select_first_option(SEARCH_LABEL, name.lower())
        driver.expect_heading(name)


def test_typo_and_surname_select_star(driver):
    driver.open_page("compare")
    for text, name in (STAR_BY_TYPO | {"Bach": "Johann Sebastian Bach"}).items():
        expect_first_option(driver, SEARCH_LABEL, text, name)
    driver.page.keyboard.press("Enter")
    driver.expect_heading("Johann Sebastian Bach")


def test_home_form_accepts_whole_phrase_and_reports_unknown_twist(driver):
    driver.open_page()
    driver.select_first_option(HOME_LABEL, "like Metallica but more folk")
    driver.expect_heading("Like Metallica, but more folk")
    driver.open_page()
    driver.get_by_role("combobox", HOME_LABEL).fill("Metallica and Slayer")
    driver.get_by_role("combobox", TWIST_LABEL).fill("not folkk")
    driver.page.keyboard.press("Escape")
    driver.click_button("Find artists")
    driver.expect_text("Not understood: 'folkk'")
    driver.page.get_by_role("option").first.click()
    driver.expect_heading("Like Metallica and Slayer, but never folk")


def test_difference_cloud_shows_only_tags_of_own_cloud(driver):
    driver.open_page("compare?a=Portishead&b=Massive Attack")
    differences = driver.get_by_role("list", "Massive Attack").get_by_role("link")
    aura = driver.fetch_json("artist", artist="Massive Attack")["aura"]
    shown_tags = {text.removesuffix(" (inferred)") for text in differences.all_text_contents()}
    assert shown_tags and shown_tags <= {entry["tag"] for entry in aura}
    assert not shown_tags & {"palestinian", "gossip girl"}


def test_start_year_is_stated_estimated_or_absent(driver):
    metadata = driver.page.locator(".metadata")
    driver.open_page("artist?artist=Radiohead")
    expect(metadata).to_contain_text("United KingdomSince 1985")
    driver.open_page("artist?artist=Tame Impala")
    expect(metadata).to_contain_text("Since c. 2008 (estimated)")
    driver.open_page("artist?artist=Britney Spears")
    expect(metadata).not_to_contain_text("Since")


def test_recent_keeps_artists_whose_year_is_estimated(driver):
    driver.open_page()
    expect(driver.get_by_role("list", "Examples").get_by_role("link")).to_have_count(4)
    driver.select_first_option(SEARCH_LABEL, "The Beatles but recent")
    driver.expect_heading("Like The Beatles, but started since 2000")
    assert {"Foxygen", "Tame Impala"} <= set(driver.get_result_names())


def test_negated_country_with_a_language_filters_by_country(driver):
    driver.open_page()
    driver.select_first_option(SEARCH_LABEL, "Daft Punk but not from France")
    driver.expect_heading("Like Daft Punk, but not from France")
    assert "Justice" not in driver.get_result_names()


def test_why_not_names_what_artist_lacks(driver):
    driver.open_page(STEER_PATH)
    driver.select_first_option("Why not this artist?", "Elton John")
    expect(driver.page.locator(".why-not-summary")).to_contain_text(
        re.compile(r"number \d+.*lack.*art rock")
    )


def test_country_filter_and_related_switch_update_results(driver):
    switch = driver.get_by_role("switch", "Their own members and side projects")
    driver.open_page("artist?artist=Radiohead")
    assert "Thom Yorke" in driver.get_result_names()
    switch.uncheck()
    assert "Thom Yorke" not in driver.get_result_names()
    driver.open_page(STEER_PATH)
    switch.uncheck()
    driver.expect_api_results("steer", artists=["Radiohead"], include_related=False)
    driver.page.get_by_label("From", exact=True).select_option(label="Iceland")
    driver.page.reload()
    driver.expect_heading("Like Radiohead, but from Iceland")
    expect(switch).not_to_be_checked()
    assert set(driver.get_result_names()) <= {"Björk", "Sigur Rós", "múm", "Ólafur Arnalds"}
    driver.select_first_option("Why not this artist?", "Muse")
    driver.expect_text("they are not known to be from Iceland")


def test_tag_page_has_pages_and_popularity_filter(driver):
    def expect_cards(**options):
        artists = driver.fetch_json("tag", tag="rock", limit=24, **options)["top_artists"]
        assert artists
        expect(driver.page.locator(".card strong")).to_have_text([item["name"] for item in artists])

    driver.open_page("tag?tag=rock")
    driver.click_button("Next")
    expect_cards(offset=24)
    driver.page.reload()
    expect_cards(offset=24)
    driver.get_by_role("radio", "Hipster").check()
    expect_cards(popularity="hipster")
    expect(driver.page.locator(".card .popularity").first).to_have_text("Hipster")


def test_starter_stars_are_not_shown_as_obscure(browser_context, starter_client):
    directory = starter_client.settings.data_directory.root
    with run_server(directory, auto_reindex=False) as url, browser_context.new_page() as page:
        driver = PageDriver(page, f"{url}/")
        for name in ("Portishead", "Tricky", "Thom Yorke"):
            driver.open_page(f"artist?artist={name}")
            expect(page.locator(".metadata .popularity")).to_have_text(
                re.compile("Popular|Mainstream")
            )

"""axe-core checks of every page and overlay: desktop in the light theme, phone in the dark."""

import pytest
from playwright.sync_api import expect


def _open_autocomplete(driver):
    driver.get_by_role("combobox", "Search artists and tags").fill("ech")
    expect(driver.page.get_by_role("option").first).to_be_visible()


def _enter_unknown_word(driver):
    driver.select_first_option("An artist you love", "Glitter Owls but metl")
    driver.expect_text("Not understood")


def _open_explanation(driver):
    driver.click_button(f"Why {driver.get_result_names()[0]}?")


def _update_ranking(driver):
    driver.click_button("More metal")
    driver.click_button(f"Block {driver.get_result_names()[0]}")


PAGE_STATES = [
    ("", _enter_unknown_word),
    ("artist", None),
    ("no/such/page", None),
    ("search?q=coast", _open_autocomplete),
    ("artist?artist=markup", None),
    ("artist?artist=untagged", _open_explanation),
    ("tag?tag=pop", None),
    ("compare?a=markup&b=harbour:owls", None),
    ("steer", lambda driver: driver.click_button("Saved clouds")),
    ("steer?like=markup&tag=metal&never=indie", _update_ranking),
    ("recommend", None),
    ("recommend?listener=fan1&source=aura~0", None),
    ("account", None),
    ("admin", None),
    ("reference", lambda driver: driver.page.locator("summary").first.click()),
]


@pytest.mark.parametrize(
    ("path", "interact"), PAGE_STATES, ids=[path or "home" for path, _ in PAGE_STATES]
)
def test_page_has_no_axe_violations_or_horizontal_overflow(axe_source, driver, path, interact):
    if path == "no/such/page":
        driver.expected_errors.append("404")
    driver.open_page(path, signed_in=True)
    if interact:
        interact(driver)
    driver.check_accessibility(path or "home")

"""The search page's `where` form."""

from playwright.sync_api import expect


def test_query_lists_pages_survives_reload_and_reports_errors(driver):
    expected = driver.fetch_json("artists", where="NOT type:choir", limit=1_000)
    names = [artist["name"] for artist in expected["results"]]
    cards, query = driver.page.locator(".card strong"), driver.get_by_role("textbox", "Query")
    driver.open_page("search")
    query.fill("NOT type:choir")
    driver.click_button("Filter")
    expect(cards).to_have_text(names[:24])
    driver.expect_text(f"{expected['total']} artists")
    driver.page.reload()
    driver.click_button("Show more")
    expect(cards).to_have_text(names[:48])
    driver.expected_errors.append("400")
    query.fill("<b>rock</b> AND (pop")
    query.press("Enter")
    expect(driver.page.get_by_role("alert").filter(has_text="at character 1")).to_be_visible()
    expect(cards).to_have_count(0)

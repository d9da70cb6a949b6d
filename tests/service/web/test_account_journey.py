"""Two listeners join, each in a browser of their own, and neither can reach the other's data."""

import json
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from harness.browser import DESKTOP_VIEWPORT

from .page_driver import PageDriver

PASSWORD = "three plain words"
HISTORIES = {
    "Ann": "artist,plays\nGranite Owls,120\nGranite Maps,10\nGranit Foxes,30\nAnn Canary,3\n",
    "Bo": "artist,plays\nGlitter Owls,50\nGlitter Kites,40\n",
}


@pytest.fixture
def create_driver(browser_context, site_url):
    """A function that opens a tab in a new browser context, which has its own storage."""
    drivers = []
    with ExitStack() as exit_stack:

        def open_tab():
            context = browser_context.browser.new_context(
                viewport=DESKTOP_VIEWPORT, reduced_motion="reduce"
            )
            drivers.append(PageDriver(exit_stack.enter_context(context).new_page(), site_url))
            return drivers[-1]

        yield open_tab
    assert [driver.errors for driver in drivers] == [[]] * len(drivers)


def submit_fields(driver, values):
    """Fill the inputs that `values` names by label, and press Enter in the last."""
    for label, text in values.items():
        driver.page.get_by_label(label, exact=True).fill(text)
    driver.page.keyboard.press("Enter")


def join_household(operator, driver, name):
    """Invite `name`, accept in `driver`, store their history, and return the used link."""
    submit_fields(operator, {"Name of a person to invite": name})
    link = operator.page.get_by_role("textbox", name=f"Link for {name}").input_value()
    driver.page.goto(link)
    driver.expect_heading(f"Welcome, {name}")
    assert "invitation" not in driver.page.url
    driver.check_accessibility("join")
    submit_fields(driver, {"Choose a password": PASSWORD})
    driver.expect_heading(name)
    driver.upload_files({"plays.csv": HISTORIES[name]})
    driver.expect_text("kept")
    return link


def test_two_listeners_reach_only_their_own_data(axe_source, create_driver):
    operator, ann, bo = create_driver(), create_driver(), create_driver()
    operator.open_page("setup?step=household", signed_in=True)
    used_link = join_household(operator, ann, "Ann")
    join_household(operator, bo, "Bo")
    operator.check_accessibility("setup-household")

    # Ann reviews her names, gives feedback and makes a token.
    ann.click_button("Find the artist for Granit Foxes")
    ann.select_first_option("The artist that it means", "Granite Foxes")
    ann.expect_text("Matched “Granit Foxes”.")
    ann.get_by_role("link", "Recommendations").click()
    ann.expect_heading("The taste of Ann")
    disliked = ann.get_result_names()[0]
    assert disliked.startswith("Granite") and "Granite Foxes" not in ann.get_result_names()
    ann.click_button(f"Dislike {disliked}")
    ann.expect_text(f"Disliked {disliked}")
    ann.get_by_role("link", "Account").click()
    submit_fields(ann, {"Name a device": "Kitchen"})
    device_token = ann.page.get_by_role("textbox", name="New token").input_value()
    ann.expect_text("Ann Canary")
    ann.check_accessibility("account")

    # Bo tries every way to Ann's data that a page or a link offers.
    bo.expected_errors += ["401", "403", "404"]
    submit_fields(bo, {"Follow a listener": "Ann"})
    bo.expect_text("Ann (not agreed yet)")
    for path in ("account?listener=Ann", "recommend?listener=Ann", "steer?listener=Ann"):
        bo.open_page(path)
        bo.expect_heading("This isn’t yours to see")
    for path in ("admin", "setup"):
        bo.open_page(path)
        bo.expect_heading("Sign in")
    bo.check_accessibility("sign-in-operator")
    bo.page.goto(used_link)
    bo.expect_heading("This invitation can’t be used")
    bo.open_page(f"account#token={device_token}")
    bo.expect_text("That is not this server’s token.")
    bo.page.keyboard.press("Escape")
    bo.expect_heading("Bo")
    bo.open_page("recommend?listener=Bo")
    expect(bo.page.locator("main")).not_to_contain_text("Ann")
    ann.expected_errors += ["401", "403"]
    ann.open_page("account?listener=Bo")
    ann.expect_heading("This isn’t yours to see")

    # Ann signs out and in, takes back her dislike, exports her data and deletes it.
    ann.click_button("Sign out")
    ann.get_by_role("link", "Sign in").click()
    submit_fields(ann, {"Name": "ann", "Password": "a wrong password"})
    ann.expect_text("The name or the password is wrong.")
    ann.check_accessibility("sign-in")
    submit_fields(ann, {"Password": PASSWORD})
    ann.click_button(f"Stop disliking {disliked}")
    expect(ann.get_by_role("list", "Disliked")).to_have_count(0)
    ann.page.get_by_text("Change the password").first.click()
    submit_fields(ann, {"Current password": PASSWORD, "New password": "four more plain words"})
    ann.expect_text("The password is changed")
    with ann.page.expect_download() as download:
        ann.click_button("Export")
    export = json.loads(download.value.path().read_bytes())["listener"]
    assert (export["name"], export["plays"], export["dislikes"]) == ("Ann", 163, [])
    ann.click_button("Delete…")
    ann.check_accessibility("delete")
    submit_fields(ann, {"Type Ann to confirm": "Ann"})
    ann.expect_text("Deleted Ann.")
    assert [account["listener"] for account in operator.fetch_json("accounts")["accounts"]] == [
        "Bo"
    ]

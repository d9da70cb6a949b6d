"""A Playwright page object that locates elements by ARIA role and accessible name."""

import os
import re
from pathlib import Path

import requests
from playwright.sync_api import expect

from harness.browser import DESKTOP_VIEWPORT, PHONE_VIEWPORT
from harness.factories import AUTH_HEADERS, TOKEN

expect.set_options(timeout=30_000)

AXE_VIOLATIONS_JS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""
HORIZONTAL_OVERFLOW_JS = (
    "document.documentElement.scrollWidth - document.documentElement.clientWidth"
)


class PageDriver:
    """Wraps a page, and collects in `errors` its console errors, dialogs and external requests."""

    def __init__(self, page, base_url):
        self.page, self.base_url = page, base_url
        self.errors = []
        #: Substrings of the console errors that a test causes on purpose, such as "404".
        self.expected_errors = []
        page.on("console", self._record_console_error)
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        page.on("request", self._record_external_request)

    def _record_console_error(self, message):
        if message.type == "error" and not any(
            expected_text in message.text for expected_text in self.expected_errors
        ):
            self.errors.append(message.text)

    def _record_external_request(self, request):
        if not request.url.startswith((self.base_url, "blob:")):
            self.errors.append(f"external request: {request.url}")

    def open_page(self, path="", *, signed_in=False):
        self.page.goto(f"{self.base_url}{path}{f'#token={TOKEN}' if signed_in else ''}")
        self.wait_until_loaded()

    def wait_until_loaded(self):
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)

    def get_by_role(self, role, name, parent=None):
        return (parent or self.page).get_by_role(role, name=name, exact=True)

    def click_button(self, name, parent=None):
        self.get_by_role("button", name, parent).first.click()
        self.wait_until_loaded()

    def select_first_option(self, label, text):
        """Type `text` into the combobox named `label` and select its first option."""
        self.get_by_role("combobox", label).fill(text)
        self.page.keyboard.press("Enter")

    def upload_files(self, texts_by_name):
        files = [
            {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
            for name, text in texts_by_name.items()
        ]
        self.page.locator("input[type=file]").set_input_files(files)

    def check_accessibility(self, name):
        """Assert no axe-core finding and no overflow, on a dark phone and on a light desktop.

        If SCREENSHOT_DIRECTORY is set, save both views there under `name`.
        """
        self.page.evaluate(Path(os.environ["AXE_JS"]).read_text())
        for viewport, theme in [(PHONE_VIEWPORT, "dark"), (DESKTOP_VIEWPORT, "light")]:
            self.page.set_viewport_size(viewport)
            self.page.emulate_media(color_scheme=theme)
            if directory := os.environ.get("SCREENSHOT_DIRECTORY"):
                path = Path(directory, re.sub(r"\W+", "-", f"{name} {theme}") + ".png")
                self.page.screenshot(path=path, full_page=True)
            assert self.page.evaluate(AXE_VIOLATIONS_JS) == []
            assert self.page.evaluate(HORIZONTAL_OVERFLOW_JS) == 0

    def expect_text(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(text)
        self.wait_until_loaded()

    @property
    def result_links(self):
        return self.page.locator(".result .title a")

    def get_result_names(self):
        self.wait_until_loaded()
        return self.result_links.all_text_contents()

    def fetch_json(self, route, body=None, **query):
        """Call the API directly as the operator: a POST if `body` is given, else a GET."""
        url, method = f"{self.base_url}api/v1/{route}", "GET" if body is None else "POST"
        response = requests.request(method, url, json=body, params=query, headers=AUTH_HEADERS)
        assert response.ok, response.text
        return response.json()

    def expect_api_results(self, route, **body):
        """Assert that the page lists the artists that the API returns for `route` and `body`."""
        expected_names = [result["name"] for result in self.fetch_json(route, body)["results"]]
        assert expected_names
        expect(self.result_links).to_have_text(expected_names)

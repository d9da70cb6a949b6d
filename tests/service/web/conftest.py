import os
from pathlib import Path

import pytest

from harness.browser import DESKTOP_VIEWPORT, find_chromium, launch_chromium
from harness.factories import run_server

from .catalogue import build_catalogue
from .page_driver import PageDriver


@pytest.fixture(scope="package")
def site_directory(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("web"))


@pytest.fixture(scope="package")
def site_url(site_directory):
    """The base URL of the package's shared server, which has a path prefix."""
    with run_server(site_directory, path_prefix="/music") as url:
        yield url.removesuffix("/music") + "/music/"


@pytest.fixture(scope="package")
def browser_context():
    if not find_chromium():
        pytest.skip("needs Chromium on PATH")
    with launch_chromium() as browser:
        # A shared context caches the static files; each tab has its own sessionStorage.
        context = browser.new_context(viewport=DESKTOP_VIEWPORT, reduced_motion="reduce")
        context.set_default_timeout(30_000)
        yield context


@pytest.fixture
def driver(browser_context, site_url):
    """A driver for a new tab. Teardown fails on any console error or request to another host."""
    with browser_context.new_page() as page:
        page_driver = PageDriver(page, site_url)
        yield page_driver
        assert page_driver.errors == []


@pytest.fixture(scope="package")
def axe_source():
    if not (path := os.environ.get("AXE_JS")):
        pytest.skip("needs axe-core: set AXE_JS to its axe.min.js")
    return Path(path).read_text()

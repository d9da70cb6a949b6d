"""Launching the system's Chromium with Playwright."""

import shutil
from contextlib import contextmanager

DESKTOP_VIEWPORT = {"width": 1360, "height": 900}
PHONE_VIEWPORT = {"width": 360, "height": 780}

_OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
#: This list replaces Playwright's own.
_DISABLED_FEATURES = (
    # They start a spare process, or one for the invisible toolbar, in every new context.
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIReloadButton",
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    # They contact other hosts.
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints",
    "PreconnectToSearch",
    # They change how pages load and close.
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding",
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades",
)
_FLAGS = [*_OFFLINE_FLAGS, f"--disable-features={','.join(_DISABLED_FEATURES)}"]


def find_chromium():
    """Return the path of a Chromium executable on PATH, or None."""
    executable_names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, executable_names)), None)


@contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS) as browser,
    ):
        yield browser

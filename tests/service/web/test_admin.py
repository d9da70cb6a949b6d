"""Sign-in, the admin page, the API reference, and cross-origin access."""

import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
import requests
from filelock import FileLock
from playwright.sync_api import expect

from harness.factories import TOKEN
from tagaura.core.data_directory import DataDirectory
from tagaura.jobs.requests import CrawlJob


def test_sign_in_url_leaves_no_token_in_url_cookies_or_local_storage(driver):
    driver.open_page("admin", signed_in=True)
    driver.expect_heading("Admin")
    assert driver.page.url == f"{driver.base_url}admin"
    assert driver.page.context.cookies() == []
    assert TOKEN not in driver.page.evaluate("JSON.stringify(localStorage)")
    artist_count = driver.fetch_json("index")["artists"]
    expect(driver.page.locator(".stats")).to_contain_text(f"Artists served{artist_count}")
    driver.get_by_role("button", "Sign out").first.click()
    driver.page.wait_for_url(driver.base_url)
    driver.open_page("admin")
    driver.expect_heading("Sign in")


def test_listener_page_requires_valid_token(driver):
    driver.expected_errors.append("401")
    driver.open_page("recommend?listener=fan1")
    driver.expect_heading("Sign in to see this")
    driver.click_button("Sign in")
    driver.get_by_role("radio", "Operator").check()
    driver.page.get_by_label("Token").fill("wrong")
    driver.page.keyboard.press("Enter")
    driver.expect_text("That is not this server’s token.")
    driver.page.get_by_label("Token").fill(TOKEN)
    driver.page.keyboard.press("Enter")
    driver.expect_heading("The taste of fan1")


def test_jellyfin_form_sends_the_typed_user(driver):
    driver.open_page("setup?step=server", signed_in=True)
    driver.page.route("**/settings/test", lambda route: route.fulfill(json={"artists": 1}))
    driver.get_by_role("radio", "Jellyfin").check()
    driver.page.get_by_label("Address", exact=True).fill(driver.base_url)
    driver.page.get_by_label("User who owns").fill("ann")
    with driver.page.expect_request("**/settings/test") as request:
        driver.click_button("Test")
    assert request.value.post_data_json["values"]["jellyfin_user"] == "ann"


def test_jobs_panel_submits_polls_and_cancels(driver, site_directory):
    driver.open_page("admin", signed_in=True)
    newest_row = driver.get_by_role("list", "Jobs").get_by_role("listitem").first
    # Acquire the reindex lock, so that the job cannot finish before it is cancelled.
    with FileLock(DataDirectory(site_directory).get_lock_path("turn-reindex")):
        driver.click_button("Full reindex")
        newest_row.get_by_role("button", name="Cancel").click()
        expect(newest_row.locator(".badge")).to_have_text("cancelled")
    driver.click_button("Reindex")
    expect(newest_row.locator(".badge")).to_have_text("done", timeout=120_000)
    expect(newest_row).to_contain_text(
        driver.fetch_json("jobs")["jobs"][0]["summary"].replace("`", "")
    )


def test_jobs_panel_running_job_shows_progress(driver):
    progress = {"stage": "analysing", "done": 250, "total": 1000}
    job = driver.fetch_json("jobs")["jobs"][0] | {
        "state": "running",
        "summary": None,
        "progress": progress,
    }
    driver.page.route("**/api/v1/jobs?*", lambda route: route.fulfill(json={"jobs": [job]}))
    driver.open_page("admin", signed_in=True)
    driver.expect_text("Analysing: 250 of 1,000")
    expect(driver.page.get_by_role("progressbar")).to_have_js_property("value", 0.25)


def test_jobs_panel_lists_every_job_under_its_current_name(driver):
    template = driver.fetch_json("jobs")["jobs"][0] | {"kind": "reindex", "state": "done"}
    jobs = [template | {"id": n, "request": {"full": False}} for n in range(30, 0, -1)]
    driver.page.route("**/api/v1/jobs?*", lambda route: route.fulfill(json={"jobs": jobs}))
    driver.open_page("admin", signed_in=True)
    names = driver.get_by_role("list", "Jobs").locator("strong")
    expect(names.first).to_have_text("Reindex #30")
    jobs[0]["request"] = {"full": True}
    driver.click_button("Show all 30 jobs")
    expect(names).to_have_count(30)
    expect(names.first).to_have_text("Full reindex #30")


def test_reference_page_has_a_post_example_map_keys_and_required_fields(driver):
    driver.open_page("reference#type-RecommendRequest")
    sources = driver.page.locator("#type-RecommendRequest dl > div:has(dt :text-is('sources'))")
    expect(sources).to_contain_text(re.compile("map from .*aura.* to number"))
    driver.page.locator("#type-WeightedTag summary").click()
    expect(driver.page.locator("#type-WeightedTag dt")).to_have_text(["tagrequired", "weight"])
    _, url, *_, body = shlex.split(driver.page.locator("pre", has_text="-d ").inner_text())
    problem = requests.post(url, data=body).json()
    assert problem["detail"].startswith("No artist matches 'Radiohead'")


def test_crawl_form_posts_valid_request(driver):
    driver.open_page("admin", signed_in=True)
    driver.page.route("**/api/v1/jobs", lambda route: route.fulfill(status=202, json={"id": 1}))
    driver.click_button("Crawl…")
    driver.get_by_role("combobox", "Crawl").select_option("artists")
    driver.page.get_by_label("One name a line").fill("Low\n\n Earth, Wind & Fire ")
    with driver.page.expect_request("**/api/v1/jobs") as request_info:
        driver.click_button("Start")
    job = msgspec.json.decode(request_info.value.post_data, type=CrawlJob)
    assert (list(job.artists), job.limit) == (["Low", "Earth, Wind & Fire"], 200)


def test_reference_page_lists_every_route(driver):
    driver.open_page("reference")
    paths = requests.get(f"{driver.base_url}openapi.json").json()["paths"]
    routes = driver.page.locator("summary:has([data-method]) code").all_text_contents()
    assert sorted(routes) == sorted(path for path, methods in paths.items() for _ in methods)
    driver.page.get_by_text("/api/v1/steer", exact=True).click()
    driver.expect_text("Tags that every result has.")
    driver.get_by_role("link", "WeightedTag").click()
    expect(driver.page.locator("#type-WeightedTag dt")).to_contain_text(["tag", "weight"])
    driver.page.locator("details").evaluate_all(
        "list => list.forEach((item) => (item.open = true))"
    )
    expect(driver.page.locator("details:not(:has(.stack))")).to_have_count(0)


class BlankPageHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def other_origin_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPageHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_cross_origin_page_cannot_read_or_write(driver, other_origin_url):
    driver.open_page("recommend?listener=fan3", signed_in=True)
    initial_listener = driver.fetch_json("listener", listener="fan3")
    with driver.page.context.new_page() as other_page:
        other_page.goto(other_origin_url)
        read_outcome = other_page.evaluate(
            """async (api) => {
              const events = [{ artist: "granite:owls", kind: "like" }];
              const body = JSON.stringify({ listener: "fan3", events });
              const credentials = "include";
              const write = { method: "POST", mode: "no-cors", body, credentials };
              await fetch(`${api}listener/events`, write);
              const read = fetch(`${api}listener?listener=fan3`, { credentials });
              return read.then(() => "read", () => "refused");
            }""",
            f"{driver.base_url}api/v1/",
        )
    assert read_outcome == "refused"
    assert driver.fetch_json("listener", listener="fan3") == initial_listener

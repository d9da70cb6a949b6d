"""The steering page."""

import random

import pytest
from playwright.sync_api import expect

STEER_PATH = "steer?like=glitter:owls"


def make_weighted_tag(name, weight):
    return {"tag": name, "weight": weight}


def test_term_controls_undo_and_reset_update_results(driver):
    driver.open_page("steer")
    driver.expect_text("Start anywhere")
    driver.select_first_option("Add an artist or a tag", "glitter owls")
    driver.expect_heading("Like Glitter Owls")
    driver.select_first_option("Add an artist or a tag", "indie")
    driver.expect_heading("Like Glitter Owls, but more indie")
    term_list, seed = driver.get_by_role("list", "Your mix"), {"artists": ["glitter:owls"]}
    for control, body in [
        ("More indie", {"tags": [make_weighted_tag("indie", 1.5)]}),
        ("Less indie", {"tags": [make_weighted_tag("indie", 1)]}),
        ("Must indie", {"tags": [make_weighted_tag("indie", 1)], "must": ["indie"]}),
        ("Never indie", {"never": ["indie"]}),
        ("Remove indie", {}),
    ]:
        driver.click_button(control, term_list)
        driver.expect_api_results("steer", **seed, **body)
    driver.click_button("Undo")
    driver.expect_heading("Like Glitter Owls, but never indie")
    driver.click_button("Reset")
    driver.expect_text("Start anywhere")
    driver.click_button("Undo")
    driver.expect_api_results("steer", **seed, never=["indie"])


def test_term_drag_updates_results_as_one_undo_step(driver):
    driver.open_page(f"{STEER_PATH}&tag=metal~0.1")
    initial_names, mouse = driver.get_result_names(), driver.page.mouse
    term_label = driver.page.locator("[data-kind=tag] .term-label")
    initial_box = term_label.bounding_box()
    mouse.move(initial_box["x"] + 10, initial_box["y"] + 10)
    mouse.down()
    mouse.move(initial_box["x"] + 200, initial_box["y"] + 10, steps=4)
    driver.expect_api_results(
        "steer", artists=["glitter:owls"], tags=[make_weighted_tag("metal", 2)]
    )
    assert term_label.bounding_box()["width"] > initial_box["width"]
    mouse.up()
    new_names = set(driver.get_result_names()) - set(initial_names)
    assert new_names
    expect(driver.get_by_role("img", "is new")).to_have_count(len(new_names))
    assert driver.page.url.endswith("tag=metal~2")
    driver.click_button("Undo")
    assert driver.get_result_names() == initial_names


def test_reason_steppers_change_tag_and_field_weights(driver):
    driver.open_page(STEER_PATH)
    results = driver.get_by_role("list", "Results")
    driver.click_button("Less dance", results)
    driver.expect_api_results(
        "steer", artists=["glitter:owls"], tags=[make_weighted_tag("dance", -0.5)]
    )
    driver.click_button("Count listeners less", results)
    fields = {
        field["name"]: field["weight"] * (0.5 if field["people"] else 1)
        for field in driver.fetch_json("fields")["fields"]
    }
    driver.expect_api_results(
        "steer", artists=["glitter:owls"], tags=[make_weighted_tag("dance", -0.5)], fields=fields
    )
    expect(driver.get_by_role("slider", "Weight of Listeners")).to_have_value("0.5")


def test_page_reload_restores_query_from_url(driver):
    driver.open_page(STEER_PATH)
    driver.select_first_option("Add an artist or a tag", "AC/DC")
    driver.get_by_role("slider", "Weight of AC/DC?#~2").press("ArrowLeft")
    driver.get_by_role("slider", "Weight of Tags").fill("2")
    driver.page.get_by_label("Started").select_option("1970")
    driver.click_button(f"Block {driver.get_result_names()[0]}")
    driver.click_button("More pop")
    names, title = driver.get_result_names(), driver.page.locator("h1").text_content()
    scores = driver.page.locator(".score").all_text_contents()
    driver.page.reload()
    driver.expect_heading(title)
    assert driver.get_result_names() == names
    expect(driver.page.locator(".score")).to_have_text(scores)


def test_random_queries_round_trip_through_url(driver):
    rng = random.Random(0)
    fragments = [*"a~1-.&=#%+:/ é”", "~2", "%7E", "__proto__"]

    def generate_terms(kind):
        names = {"x" + "".join(rng.choices(fragments, k=rng.randrange(5))) for _ in range(4)}
        return [{kind: name, "weight": rng.choice([1, 0, -0.35, 2])} for name in sorted(names)]

    bodies = [
        {"artists": generate_terms("artist"), "tags": generate_terms("tag"), "model": "paper"}
        for _ in range(200)
    ]
    driver.open_page("steer")
    parsed_bodies = driver.page.evaluate(
        """async (bodies) => {
          const mainUrl = document.querySelector("script[type=module]").src;
          const { buildSteerUrl, parseSteerParams, parseSteerRequest } =
            await import(new URL("steer/query-state.js", mainUrl));
          return bodies.map((body) => {
            const url = new URL(buildSteerUrl(parseSteerRequest(body)), location);
            const { artists, tags, extraOptions } = parseSteerParams(url.searchParams);
            return { artists, tags, ...extraOptions };
          });
        }""",
        bodies,
    )
    assert parsed_bodies == bodies


def test_empty_results_offer_to_remove_blocking_filter(driver):
    driver.open_page(f"{STEER_PATH}&must=dance&must=metal")
    driver.expect_text("Nothing here is also “metal”")
    driver.click_button("Stop requiring metal")
    driver.expect_api_results("steer", artists=["glitter:owls"], must=["dance"])
    driver.select_first_option("Why not this artist?", "harbour owls")
    driver.expect_text("Harbour Owls is left out because they are not tagged dance.")


def test_saved_cloud_is_saved_loaded_and_deleted(driver):
    driver.open_page(f"{STEER_PATH}&tag=indie~1.5&never=dance", signed_in=True)
    names = driver.get_result_names()
    driver.click_button("Saved clouds")
    driver.page.get_by_label("Save this mix as").fill("Rainy <day>")
    driver.click_button("Save")
    driver.expect_text("Saved “Rainy <day>”.")
    assert [
        result["name"] for result in driver.fetch_json("cloud", name="Rainy <day>")["results"]
    ] == names
    driver.open_page("steer")
    driver.click_button("Saved clouds")
    driver.click_button("Rainy <day>")
    driver.expect_heading("Like Glitter Owls, but more indie and never dance")
    assert driver.get_result_names() == names
    driver.click_button("Saved clouds")
    driver.click_button("Delete Rainy <day>")
    driver.expect_text("Deleted")
    assert driver.fetch_json("clouds")["clouds"] == []


def test_listener_selection_builds_query_from_top_tags(driver):
    driver.open_page("steer", signed_in=True)
    driver.select_first_option("Start from a listener", "fan5")
    expect(driver.get_by_role("slider", "Weight of metal")).to_be_visible()
    assert driver.get_result_names()[0].startswith(("Granite", "AC/DC"))


@pytest.mark.parametrize("is_error", [False, True])
def test_out_of_order_response_is_discarded(driver, is_error):
    driver.expected_errors.append("503")
    driver.open_page(f"{STEER_PATH}&tag=metal~0")
    paused_routes, slider = [], driver.get_by_role("slider", "Weight of metal")
    driver.page.route("**/api/v1/steer", lambda route: paused_routes.append(route), times=1)
    slider.fill("-2")
    slider.fill("2")
    latest_body = {"artists": ["glitter:owls"], "tags": [make_weighted_tag("metal", 2)]}
    driver.expect_api_results("steer", **latest_body)
    with driver.page.expect_request_finished():
        paused_routes[0].fulfill(
            status=503, json={"detail": "Late."}
        ) if is_error else paused_routes[0].continue_()
    driver.page.evaluate("new Promise((resolve) => setTimeout(resolve, 100))")
    driver.expect_api_results("steer", **latest_body)


def test_network_error_is_displayed_and_retried(driver):
    driver.expected_errors.append("ERR_FAILED")
    driver.open_page(STEER_PATH)
    driver.page.route("**/api/v1/steer", lambda route: route.abort(), times=1)
    driver.click_button("More pop")
    driver.expect_text("The server can’t be reached")
    driver.click_button("Try again")
    driver.expect_api_results(
        "steer", artists=["glitter:owls"], tags=[make_weighted_tag("pop", 0.5)]
    )

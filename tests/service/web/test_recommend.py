"""The recommend page."""

import csv
import json

from playwright.sync_api import Locator, expect

from .catalogue import FORMULA_ARTIST

SEEDS = ["glitter:owls", "granite:kites"]
RECOMMEND_PATH = "recommend?like=glitter:owls&like=granite:kites"


def test_profile_slider_remove_and_restore_update_results(driver):
    driver.open_page("recommend")
    driver.select_first_option("Name an artist", "glitter owls")
    driver.select_first_option("Add an artist", "granite kites")
    driver.expect_api_results("recommend", artists=SEEDS)
    profile = driver.get_by_role("list", "Profile")
    driver.get_by_role("slider", "Weight of Granite Kites", profile).fill("0.2")
    driver.expect_api_results("recommend", artists=[SEEDS[0], {"artist": SEEDS[1], "weight": 0.2}])
    driver.click_button("Remove Glitter Owls", profile)
    assert driver.get_result_names()[0].startswith("Granite")
    driver.click_button("Restore Glitter Owls", profile)
    driver.click_button("Restore Granite Kites", profile)
    driver.expect_api_results("recommend", artists=SEEDS)


def test_page_reload_restores_sources_items_and_strategy(driver):
    driver.open_page(RECOMMEND_PATH)
    source_panel = driver.page.locator(".source[data-part=listeners]")
    initial_border_color = source_panel.evaluate("box => getComputedStyle(box).borderColor")
    driver.click_button("Remove the Listeners source")
    expect(source_panel).not_to_have_css("border-color", initial_border_color)
    driver.click_button("Enlarge the Aura box")
    driver.click_button("Remove dance", driver.get_by_role("list", "Aura items"))
    driver.get_by_role("radio", "Mixed").check()
    context = driver.fetch_json("recommend", {"artists": SEEDS})["context"]
    aura = next(source for source in context if source["source"] == "aura")
    dance = next(item["id"] for item in aura["items"] if item["label"] == "dance")
    request_body = {
        "artists": SEEDS,
        "sources": {"listeners": 0},
        "context": [{"source": "aura", "item": dance, "weight": 0}],
        "strategy": "mixed",
    }
    driver.expect_api_results("recommend", **request_body)
    driver.page.reload()
    driver.expect_api_results("recommend", **request_body)
    driver.click_button("Restore all")
    driver.expect_api_results("recommend", artists=SEEDS, strategy="mixed")


def test_slider_drag_continues_across_renders(driver):
    driver.open_page(RECOMMEND_PATH)
    slider = driver.get_by_role(
        "slider", "Weight of Granite Kites", driver.get_by_role("list", "Profile")
    )
    box, mouse = slider.bounding_box(), driver.page.mouse
    middle_y = box["y"] + box["height"] / 2
    mouse.move(box["x"] + box["width"] / 2, middle_y)
    mouse.down()
    for x in (box["width"] / 4, box["width"] + 9):
        mouse.move(box["x"] + x, middle_y)
        driver.wait_until_loaded()
    driver.expect_api_results("recommend", artists=[SEEDS[0], {"artist": SEEDS[1], "weight": 2}])
    mouse.up()
    assert slider.bounding_box() == box


def test_edges_and_details_trace_result_to_profile_artist(driver):
    driver.open_page(RECOMMEND_PATH, signed_in=True)
    results = driver.fetch_json("recommend", {"artists": SEEDS, "reasons": 8})["results"]
    highlighted_items = driver.page.locator(".source .item.highlighted")
    for prefix, activate in [("Glitter", Locator.hover), ("Granite", Locator.focus)]:
        result = next(entry for entry in results[1:] if entry["name"].startswith(prefix))
        activate(driver.get_by_role("link", result["name"]))
        expect(driver.page.locator(".result.highlighted")).to_contain_text(result["name"])
        highlighted_nodes = highlighted_items.evaluate_all(
            "rows => rows.map((row) => row.dataset.node)"
        )
        assert set(highlighted_nodes) == {
            f"{entry['field']}:{entry['item']}" for entry in result["reasons"]
        }
    expect(driver.get_by_role("list", "Profile").locator(".highlighted").first).to_have_text(
        "Granite Kites"
    )
    expect(driver.page.locator(".edges path").first).to_be_attached()
    driver.click_button(f"Why {result['name']}?")
    dialog = driver.page.get_by_role("dialog")
    expect(dialog).to_contain_text("from Granite Kites")
    *contributions, score = (
        float(entry.replace("−", "-")) for entry in dialog.locator("td.numeric").all_inner_texts()
    )
    assert abs(sum(contributions) - score) < 0.001 * len(contributions)
    driver.page.keyboard.press("Escape")
    driver.click_button("metal", driver.get_by_role("list", "Aura items"))
    expect(dialog).to_contain_text("Granite Kites100%")


def test_feedback_without_listener_changes_page_state(driver):
    driver.open_page(RECOMMEND_PATH)
    liked, disliked, blocked = driver.get_result_names()[:3]
    driver.click_button(f"Block {blocked}")
    driver.click_button(f"Like {liked}")
    driver.click_button(f"Dislike {disliked}")
    artists = [*SEEDS, liked, {"artist": disliked, "weight": -0.5}]
    driver.expect_api_results("recommend", artists=artists, exclude=[blocked])


def test_feedback_with_listener_is_stored_and_undoable(driver):
    driver.open_page("recommend", signed_in=True)
    driver.select_first_option("Find or add a listener", "fan12")
    driver.expect_heading("The taste of fan12")
    driver.expect_api_results("recommend", listener="fan12")
    liked, blocked = driver.get_result_names()[:2]
    for button_label, confirmation, name in [
        ("Like", "Liked", liked),
        ("Block", "Blocked", blocked),
    ]:
        driver.click_button(f"{button_label} {name}")
        driver.expect_text(f"{confirmation} {name} for fan12.")
        expect(driver.result_links.filter(has_text=name)).to_have_count(0)
    stored = driver.fetch_json("listener", listener="fan12")
    assert liked in json.dumps(stored["likes"]) and blocked in json.dumps(stored["blocked_artists"])
    driver.click_button("Undo", driver.page.locator("#toast"))
    expect(driver.result_links.filter(has_text=blocked)).to_have_count(1)
    driver.click_button(f"Block {blocked}")
    driver.click_button(f"Unblock {blocked}")
    expect(driver.get_by_role("button", f"Unblock {blocked}")).to_have_count(0)
    assert driver.fetch_json("listener", listener="fan12")["blocked_artists"] == []


def test_history_drop_builds_profile_without_storing_listener(driver):
    driver.open_page("recommend")
    listener_count = driver.fetch_json("listeners")["total"]
    text = "artist,plays\nGranite Owls,120\nGranite Maps,10\nNobody Known,30\n"
    transfer = driver.page.evaluate_handle(
        """(text) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "mine.csv"));
          return transfer;
        }""",
        text,
    )
    driver.page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    driver.expect_heading("The taste of mine.csv")
    expect(driver.get_by_role("list", "Profile").locator(".name")).to_contain_text(["Owls", "Maps"])
    driver.expect_text("160 plays of 3 artists")
    driver.expect_text("1 name not in this catalogue")
    assert driver.get_result_names()[0].startswith("Granite")
    assert "Granite" not in driver.page.url
    assert driver.fetch_json("listeners")["total"] == listener_count


def test_history_upload_of_tag_table_displays_error(driver):
    driver.expected_errors.append("400")
    driver.open_page("recommend")
    file = {"name": "tags.csv", "mimeType": "text/csv", "buffer": b"artist,tag,count\nA,pop,1\n"}
    driver.page.locator("input[type=file]").set_input_files(file)
    driver.expect_text("tags.csv: It is not a listening history but a tag table")


def test_export_contains_results_and_escapes_formulas(driver):
    driver.open_page("recommend?like=markup")
    names, paths = driver.get_result_names(), {}
    for file_format in ("CSV", "JSON"):
        with driver.page.expect_download() as download:
            driver.click_button(f"Export the list as {file_format}")
        paths[file_format] = download.value.path()
    assert FORMULA_ARTIST in names
    assert [result["name"] for result in json.loads(paths["JSON"].read_bytes())["results"]] == names
    with paths["CSV"].open(encoding="utf-8-sig", newline="") as file:
        exported = [row["name"] for row in csv.DictReader(file)]
    assert exported == [f"'{name}" if name == FORMULA_ARTIST else name for name in names]

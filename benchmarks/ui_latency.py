"""How long each page takes to load and each slider to repaint, in Chromium against a real server.

    python -m benchmarks.ui_latency [--moves 60] [CATALOGUE ...]

Catalogues are named as in `benchmarks.endpoints`. Each move of a slider has a new value, and its
clock stops after the frame that draws the new list. A page's clock stops at its last response.
"""

import argparse
from statistics import median, quantiles
from urllib.parse import urlencode

from benchmarks.household import CATALOGUE_NAMES, LISTENER, open_household
from benchmarks.timing import format_markdown_table
from harness.browser import DESKTOP_VIEWPORT, launch_chromium
from harness.factories import TOKEN, run_server
from tagaura.service.web.pages import PAGES

WARM_UP_MOVE_COUNT = 3

LAST_RESPONSE_TIME = """() => Math.max(
  ...performance.getEntriesByType("resource").map(({ responseEnd }) => responseEnd))"""

DRAG = """async (slider, moves) => {
  const list = document.querySelector(".result-list");
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  const filled = () => new Promise((done) => {
    new MutationObserver((_, observer) => {
      if (list.ariaBusy === "false") done(observer.disconnect());
    }).observe(list, { attributeFilter: ["aria-busy"] });
  });
  // A message posted from a frame's callback arrives once that frame has been painted.
  const painted = () => new Promise((done) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = done;
    port2.postMessage(null);
  }));
  const times = [];
  slider.step = "any";
  for (let move = 0; move < moves; move++) {
    await pause(40 + (move * 7) % 17);
    performance.clearResourceTimings();
    const ready = filled();
    const start = performance.now();
    slider.value = Math.min(slider.max, 2) * (0.125 + 0.85 * ((0.1 + move * 0.618) % 1));
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await ready;
    await painted();
    const total = performance.now() - start;
    const [request] = performance.getEntriesByType("resource");
    if (!list.querySelector(".result")) throw new Error(list.textContent);
    times.push([total, request.duration]);
  }
  return times;
}"""


def open_page(page, url, path, options):
    page.goto("about:blank")
    page.goto(f"{url}/{path}?{urlencode(options, doseq=True)}#token={TOKEN}")


def measure_page_load(page, url, path, household):
    """Return the milliseconds of the second load of the page `path`, each with new artists."""
    for _ in range(2):
        a, b = household.draw_ids(2)
        options = {
            "search": {"q": household.draw_seed().name[:4]},
            "artist": {"artist": a},
            "tag": {"tag": household.draw_tag()},
            "compare": {"a": a, "b": b},
            "steer": {"like": a, "tag": household.draw_tag()},
            **{name: {"listener": LISTENER} for name in ("recommend", "account", "music")},
        }
        open_page(page, url, path, options.get(path, {}))
        page.wait_for_load_state("networkidle")
    return page.evaluate(LAST_RESPONSE_TIME)


def list_sliders(household):
    """Return each case's title, its page's path and options, and its slider's label."""
    a, b, tag = household.draw_seed(), household.draw_seed(), household.draw_tag()
    five_artists = {"like": [a.id, *household.draw_ids(4)]}
    listener_page = ("recommend", {"listener": LISTENER})
    return [
        ("Steering: a tag", "steer", {"like": a.id, "tag": tag}, f"Weight of {tag}"),
        ("Steering: an artist", "steer", {"like": [a.id, b.id]}, f"Weight of {b.name}"),
        ("Five artists: one of them", "recommend", five_artists, f"Weight of {a.name}"),
        ("A listener: an artist", *listener_page, f"Weight of {household.played[0].name}"),
        ("A listener: a source", *listener_page, "Weight of the Aura source"),
        ("A listener: adventure", *listener_page, "Familiar to adventurous"),
    ]


def measure_slider(page, label, move_count):
    """Return the median, the 95th percentile and the request's median, in milliseconds."""
    page.locator(".result").first.wait_for(timeout=120_000)
    slider = page.get_by_role("slider", name=label, exact=True).first
    times = slider.evaluate(DRAG, WARM_UP_MOVE_COUNT + move_count)[WARM_UP_MOVE_COUNT:]
    totals, request_times = zip(*times, strict=True)
    return median(totals), quantiles(totals, n=20, method="inclusive")[-1], median(request_times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", nargs="*", default=CATALOGUE_NAMES)
    parser.add_argument("--moves", type=int, default=60, help="of each slider")
    arguments = parser.parse_args()
    slider_rows, page_rows = {}, {path: {"Page": f"`/{path}`"} for path in PAGES}
    for name in arguments.catalogues:
        with (
            open_household(name) as household,
            run_server(household.directory) as url,
            launch_chromium() as browser,
        ):
            page = browser.new_page(viewport=DESKTOP_VIEWPORT)
            for path, row in page_rows.items():
                row[name] = measure_page_load(page, url, path, household)
            for title, path, options, label in list_sliders(household):
                open_page(page, url, path, options)
                cell = "{:.0f} / {:.0f} / {:.0f}".format(
                    *measure_slider(page, label, arguments.moves)
                )
                slider_rows.setdefault(title, {"Slider: median / p95 / request": title})[name] = (
                    cell
                )
    for rows in (page_rows, slider_rows):
        print(f"\n{format_markdown_table([*rows.values()])}")


if __name__ == "__main__":
    main()

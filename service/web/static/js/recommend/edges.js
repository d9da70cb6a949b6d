// An SVG overlay that draws provenance edges between the rows of the three columns.

import { createSvgElement, setChildren } from "../core/dom.js";
import { buildGraph, traceEdges } from "./provenance.js";

/**
 * Return `[x, y]` of a row's left or right `side`, relative to the `origin` rectangle, or null if
 * the row is scrolled out of view.
 */
function computeAnchorPoint(row, side, origin) {
  const rowRect = row.getBoundingClientRect();
  const y = rowRect.top + Math.min(rowRect.height / 2, 30);
  let x = rowRect[side];
  const findContainer = (element) => element.parentElement.closest(".scroll-container");
  for (let parent = findContainer(row); parent; parent = findContainer(parent)) {
    const containerRect = parent.getBoundingClientRect();
    if (y < containerRect.top || y > containerRect.bottom) return null;
    x = containerRect[side];
  }
  return [x - origin.left, y - origin.top];
}

/**
 * Add the overlay to `container`. It traces the row under the pointer or with the focus, after
 * calling `onNodeEnter(node)`.
 */
export function createEdgeLayer(container, onNodeEnter) {
  const layer = createSvgElement("svg", { class: "edges", "aria-hidden": "true" });
  let graph = buildGraph({ context: [], results: [] });
  let [activeNode, defaultNode] = [null, null];
  let [frameId, redrawTimer] = [0, 0];

  function drawEdges() {
    frameId = 0;
    const rows = new Map(
      [...container.querySelectorAll("[data-node]")].map((row) => [row.dataset.node, row]),
    );
    const node = rows.has(activeNode) ? activeNode : defaultNode;
    const tracedEdges = node ? traceEdges(graph, node) : [];
    const origin = container.getBoundingClientRect();
    const curves = tracedEdges.map(({ from, to, source, share }) => {
      const start = rows.has(from) && computeAnchorPoint(rows.get(from), "right", origin);
      const end = start && rows.has(to) && computeAnchorPoint(rows.get(to), "left", origin);
      if (!end) return null;
      const middleX = (start[0] + end[0]) / 2;
      return createSvgElement("path", {
        d: `M${start}C${middleX},${start[1]} ${middleX},${end[1]} ${end}`,
        "data-part": source,
        "stroke-width": 1 + Math.round(5 * Math.min(1, share)) / 2,
      });
    });
    const visibleCurves = curves.filter(Boolean);
    const isUnchanged = (curve, index) => curve.isEqualNode(layer.children[index] ?? null);
    if (visibleCurves.length !== layer.childElementCount || !visibleCurves.every(isUnchanged))
      setChildren(layer, visibleCurves);
    const highlightedNodes = new Set([node, ...tracedEdges.flatMap(({ from, to }) => [from, to])]);
    for (const [name, row] of rows) row.classList.toggle("highlighted", highlightedNodes.has(name));
  }

  const scheduleDraw = () => (frameId ||= requestAnimationFrame(drawEdges));

  function handleNodeEvent({ target, buttons }) {
    const node = target.closest("[data-node]")?.dataset.node;
    if (!node || node === activeNode || buttons) return;
    activeNode = node;
    onNodeEnter(node);
    scheduleDraw();
  }

  // `pointerover` would also fire when rows move under a stationary pointer.
  container.addEventListener("pointermove", handleNodeEvent);
  container.addEventListener("focusin", handleNodeEvent);
  container.addEventListener("scroll", scheduleDraw, { capture: true });
  const resizeObserver = new ResizeObserver(scheduleDraw);
  container.append(layer);
  return {
    /** False on narrow viewports, where the columns are stacked and the overlay is hidden. */
    isVisible: () => layer.clientWidth > 0,
    /** Rebuild the graph from `response`. The first result is traced while no row is active. */
    render(response) {
      graph = buildGraph(response);
      defaultNode = response.results.length ? `result:${response.results[0].id}` : null;
      for (const scrollContainer of container.querySelectorAll(".scroll-container"))
        resizeObserver.observe(scrollContainer);
      scheduleDraw();
      // Redraw after the result list's 220 ms animation.
      clearTimeout(redrawTimer);
      redrawTimer = setTimeout(scheduleDraw, 260);
    },
  };
}

// The API reference page, rendered from the OpenAPI document.

import { getRefName, renderFieldTable, renderSchema } from "../admin/schemas.js";
import { fetchJson } from "../core/api.js";
import { h } from "../core/dom.js";
import { capitalise, renderMessage } from "../core/format.js";

const POST_EXAMPLE = {
  artists: [{ artist: "Radiohead" }, { artist: "Portishead", weight: 0.5 }],
  sources: { aura: 1, listeners: 0.5 },
  limit: 5,
};

/** Create a details element that calls `renderContent()` when it is first opened. */
function createLazyDetails(id, summary, renderContent) {
  const element = h("details.accordion-item", { id }, h("summary", summary));
  element.addEventListener("toggle", () => element.append(h(".stack", renderContent())), {
    once: true,
  });
  return element;
}

function renderOperation({ path, method, ...operation }, schemas) {
  const renderBody = (title, content, options) =>
    Object.entries(content ?? {}).map(([type, { schema }]) => [
      h("h3.label", `${title} · ${type}`),
      schema && renderSchema(schemas[getRefName(schema)] ?? schema, options),
    ]);
  const [status, response] = Object.entries(operation.responses)[0];
  const requiresToken = operation.security?.every((requirement) => Object.keys(requirement).length);
  const summary = [
    h("span.badge", { "data-method": method }, method.toUpperCase()),
    h("code", path),
    h("span.hint", operation.summary.replaceAll("`", "")),
    requiresToken && h("span.badge", operation["x-access"].replace("-", " ")),
  ];
  return createLazyDetails(operation.operationId, summary, () => [
    operation.description && renderMessage(operation.description),
    operation.parameters?.length > 0 && [
      h("h3.label", "Parameters"),
      renderFieldTable(operation.parameters),
    ],
    renderBody("Body", operation.requestBody?.content),
    renderBody(`Response ${status}`, response.content, { isResponse: true }),
  ]);
}

/** Expand and scroll to the element that the URL fragment identifies. */
function openHashTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView();
}

export default async function renderReferencePage() {
  const { info, paths, components } = await fetchJson("openapi.json");
  const groups = new Map();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const entry = renderOperation({ path, method, ...operation }, components.schemas);
      groups.set(operation.tags[0], [...(groups.get(operation.tags[0]) ?? []), entry]);
    }
  }
  const types = Object.entries(components.schemas).sort(([a], [b]) => a.localeCompare(b));
  groups.set(
    "types",
    types.map(([name, schema]) =>
      createLazyDetails(`type-${name}`, h("code", name), () => renderSchema(schema)),
    ),
  );
  const formatGroupTitle = (name) => capitalise(name.replaceAll("_", " "));
  addEventListener("hashchange", openHashTarget);
  requestAnimationFrame(openHashTarget);
  return [
    h(
      ".page-header",
      h("h1", "API reference"),
      h("a.button", { href: "openapi.json" }, `OpenAPI · ${info.version}`),
    ),
    h(
      ".stack",
      renderMessage(
        "These pages use nothing but this API. Wherever an artist is named, an id, an MBID or a " +
          "name will do. A route marked “operator”, “listener” or “signed in”, and any request " +
          "that names a listener, needs `Authorization: Bearer <token>`. Errors are RFC 9457 " +
          "problem documents.",
      ),
      h("pre", `curl '${new URL("api/v1/similar?artist=Radiohead", location)}'`),
      h(
        "pre",
        `curl '${new URL("api/v1/recommend", location)}' \\\n` +
          "  -H 'Content-Type: application/json' \\\n" +
          `  -d '${JSON.stringify(POST_EXAMPLE)}'`,
      ),
      h(
        "nav.row",
        { "aria-label": "Sections" },
        [...groups.keys()].map((name) =>
          h("a.button.small", { href: `#group-${name}` }, formatGroupTitle(name)),
        ),
      ),
    ),
    [...groups].map(([name, entries]) =>
      h(
        "section.stack",
        { id: `group-${name}` },
        h("h2", formatGroupTitle(name)),
        h(".accordion", entries),
      ),
    ),
  ];
}

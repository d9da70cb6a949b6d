// The provenance graph of a response: profile artists → context items → results.

import { buildItemKey } from "./state.js";

const MAX_MAJOR_EDGES = 3;

/**
 * Build the edges into and out of the context items. An edge is `{ from, to, source, share }`,
 * where `from` and `to` are the rows' `data-node` ids and `share` is its relative weight.
 */
export function buildGraph({ context, results }) {
  const inputEdges = context.flatMap(({ source, items }) =>
    items.flatMap(({ id, edges }) => {
      const contributions = Object.entries(edges).sort((a, b) => b[1] - a[1]);
      const total =
        contributions.reduce((sum, [, contribution]) => sum + Math.abs(contribution), 0) || 1;
      return contributions.map(([artist, contribution], index) => ({
        from: `profile:${artist}`,
        to: buildItemKey(source, id),
        source,
        share: Math.abs(contribution) / total,
        isMinor: index >= MAX_MAJOR_EDGES,
      }));
    }),
  );
  const outputEdges = results.flatMap(({ id, reasons }) =>
    reasons.map(({ field, item, contribution }) => ({
      from: buildItemKey(field, item),
      to: `result:${id}`,
      source: field,
      share: Math.abs(contribution / reasons[0].contribution) || 0,
    })),
  );
  // A contributing source with no listed reason gets one edge from its header.
  const sourceEdges = results.flatMap(({ id, score, sources, reasons }) =>
    Object.entries(sources)
      .filter(
        ([source, contribution]) =>
          contribution > 0 && !reasons.some(({ field }) => field === source),
      )
      .map(([source, contribution]) => ({
        from: `source:${source}`,
        to: `result:${id}`,
        source,
        share: contribution / score,
      })),
  );
  return { inputEdges, outputEdges: [...outputEdges, ...sourceEdges] };
}

/** Return the edges on paths through `node`. For a result, minor input edges are omitted. */
export function traceEdges({ inputEdges, outputEdges }, node) {
  if (node.startsWith("result:")) {
    const resultEdges = outputEdges.filter(({ to }) => to === node);
    const isMajorInput = ({ to, isMinor }) =>
      !isMinor && resultEdges.some(({ from }) => from === to);
    return [...inputEdges.filter(isMajorInput), ...resultEdges];
  }
  const adjacentEdges = inputEdges.filter(({ from, to }) => from === node || to === node);
  const itemNodes = new Set([node, ...adjacentEdges.map(({ to }) => to)]);
  return [...adjacentEdges, ...outputEdges.filter(({ from }) => itemNodes.has(from))];
}

/** Return the ids of the profile artists that contribute most to `result`. */
export function findContributingArtists(response, result) {
  const itemKeys = result.reasons.map(({ field, item }) => buildItemKey(field, item));
  return traceEdges(buildGraph({ ...response, results: [result] }), `result:${result.id}`)
    .filter(({ from }) => from.startsWith("profile:"))
    .sort((a, b) => itemKeys.indexOf(a.to) - itemKeys.indexOf(b.to))
    .map(({ from }) => from.slice("profile:".length));
}

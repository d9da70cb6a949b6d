// Rendering of JSON Schemas for the API reference.

import { h } from "../core/dom.js";
import { renderMessage } from "../core/format.js";

export const getRefName = (schema) => schema?.$ref?.split("/").at(-1);

/** Render a short description of the type of `schema`. A `$ref` links to its definition. */
function renderType(schema = {}) {
  const joinWithOr = (items) => items.map((item, index) => [index > 0 && " or ", item]);
  const variants = schema.anyOf ?? schema.oneOf;
  if (schema.$ref) return h("a", { href: `#type-${getRefName(schema)}` }, getRefName(schema));
  if (variants) return joinWithOr(variants.map(renderType));
  if (schema.enum || "const" in schema) {
    return joinWithOr((schema.enum ?? [schema.const]).map((value) => h("code", String(value))));
  }
  if (schema.type === "array") return ["list of ", renderType(schema.items || {})];
  if (schema.additionalProperties?.constructor === Object) {
    const keys = schema.propertyNames?.enum && [renderType(schema.propertyNames), " to "];
    return [keys ? "map from " : "map of ", keys, renderType(schema.additionalProperties)];
  }
  const { minimum, maximum } = schema;
  const range = minimum !== undefined && maximum !== undefined && ` (${minimum} to ${maximum})`;
  return [String(schema.format ?? schema.type ?? "anything"), range];
}

/** Render `{ name, schema, required, description }` fields. Return false if there are none. */
export function renderFieldTable(fields) {
  const renderRow = ({ name, schema = {}, required, description }) =>
    h(
      "div",
      h("dt", h("code", name), required && h("small", "required")),
      h(
        "dd",
        h(
          "span.schema-type",
          renderType(schema),
          schema.default != null && `; default ${JSON.stringify(schema.default)}`,
        ),
        description && renderMessage(description),
      ),
    );
  const requiredFirst = fields.toSorted((a, b) => !a.required - !b.required);
  return fields.length > 0 && h("dl.schema-fields", requiredFirst.map(renderRow));
}

/** Render a schema's description and properties, and mark the required ones unless `isResponse`. */
export function renderSchema(schema, { isResponse = false } = {}) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, property]) => ({
    name,
    schema: property,
    required: !isResponse && schema.required?.includes(name),
    description: property.description,
  }));
  return [
    schema.description && renderMessage(schema.description),
    renderFieldTable(fields) || h("p", renderType(schema)),
  ];
}

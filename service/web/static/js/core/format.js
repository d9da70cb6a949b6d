// Formatting of numbers, lists, timestamps and server messages for display.

import { h } from "./dom.js";

export const formatInteger = (value) => Math.round(value).toLocaleString("en");
export const formatCount = (value, noun) =>
  `${formatInteger(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;
export const formatPercent = (ratio) => `${Math.round(ratio * 100)}%`;
export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const formatList = (names) => new Intl.ListFormat("en-GB").format(names);

/** Format with 3 decimal places, with 1 from a magnitude of 10, and with none from 100. */
export const formatDecimal = (value) =>
  value.toFixed(Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 3).replace("-", "−");

/** Render `text` as a paragraph, with backtick-quoted segments as code elements. */
export const renderMessage = (text) =>
  h(
    "p",
    text.split("`").map((segment, index) => (index % 2 ? h("code", segment) : segment)),
  );

export function setTitle(text) {
  document.title = `${text} · Tagaura`;
}

export const formatTimestamp = (epochSeconds) =>
  new Date(epochSeconds * 1000).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "short",
  });

export const formatDate = (epochSeconds) =>
  new Date(epochSeconds * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });

// Filter controls, and the empty state that offers to remove the filter that excluded every result.

import { createButton, h } from "../core/dom.js";
import { setMembership } from "../core/store.js";
import { createSelect, createSwitch } from "./controls.js";
import { createCountryFilter, formatCountries } from "./countries.js";
import { createPopularityFilter } from "./popularity.js";
import { renderEmptyState } from "./status-messages.js";

const buildYearOptions = (prefix) =>
  [2020, 2010, 2000, 1990, 1980, 1970, 1960].map((year) => [year, `${prefix} ${year}`]);

/** Create the switch for `include_related`, whose value is false when it is off, else null. */
export function createRelatedSwitch(onChange) {
  const { element, setValue } = createSwitch("Their own members and side projects", (isOn) =>
    onChange(isOn ? null : false),
  );
  return { element, setValue: (value) => setValue(value !== false) };
}

/** Create the filters, omitting those for which there is no data. */
export function createFilterPanel(store, catalogue, countryCodes) {
  const createSetter = (option) => (value) => store.update((draft) => (draft[option] = value));
  const createChangeHandler = (option, parse) => (value) =>
    createSetter(option)(value ? parse(value) : null);
  const createYearSelect = (option, label, prefix) =>
    createSelect(
      label,
      [["", "Any time"], ...buildYearOptions(prefix)],
      createChangeHandler(option, Number),
    );
  const controls = {
    popularity: createPopularityFilter(createChangeHandler("popularity", String)),
    began_after: createYearSelect("began_after", "Started", "Since"),
    active_before: createYearSelect("active_before", "Already active", "By"),
    country: createCountryFilter(countryCodes, createSetter("country")),
    include_related: createRelatedSwitch(createSetter("include_related")),
  };
  const { popularity, began_after, active_before, country, include_related } = controls;
  return {
    element: h(
      "section.stack",
      h("h2.label", "Filters"),
      catalogue.with_popularity > 0 && popularity.element,
      catalogue.with_years > 0 && h(".field-pair", began_after.element, active_before.element),
      countryCodes.length > 0 && country.element,
      include_related.element,
    ),
    setState(state) {
      for (const [option, control] of Object.entries(controls)) control.setValue(state[option]);
    },
  };
}

/** For each filter option, a function from its value to `[title, button label]`. */
const BLOCKING_FILTER_TEXTS = {
  must: (tag) => [`Nothing here is also “${tag}”`, `Stop requiring ${tag}`],
  never: (tag) => [`Everything here is “${tag}”`, `Allow ${tag}`],
  popularity: (band) => [`Nothing here is in the ${band} band`, "Allow any popularity"],
  began_after: (year) => [`Nobody here started since ${year}`, "Allow any starting year"],
  active_before: (year) => [`Nobody here was active by ${year}`, "Allow any year"],
  country: (codes) => [
    `Nobody here is known to be from ${formatCountries(codes.split(/\W+/))}`,
    "Allow any country",
  ],
  include_related: () => ["Every match is a member or a side project", "Show them"],
  exclude: () => ["Every match is blocked", "Unblock them all"],
};

/**
 * Render the empty state for a response with no results. `updateState(edit)` edits the state from
 * which the request was built.
 */
export function renderNoResults({ emptied_by: blockingFilter, notes }, catalogue, updateState) {
  if (!blockingFilter || !BLOCKING_FILTER_TEXTS[blockingFilter.option]) {
    const requestNotes = notes.filter((note) => !catalogue.notes.includes(note));
    return renderEmptyState(
      "No artists to show",
      blockingFilter?.detail ?? requestNotes.join(" "),
      [],
      { role: "status" },
    );
  }
  const { option, value } = blockingFilter;
  const [title, actionLabel] = BLOCKING_FILTER_TEXTS[option](value);
  const removeFilter = (draft) => {
    const isList = Array.isArray(draft[option]);
    if (isList && draft[option].includes(value)) setMembership(draft[option], value, false);
    else draft[option] = isList ? [] : null;
  };
  const action = createButton(actionLabel, () => updateState(removeFilter), {
    variant: ".primary",
  });
  return renderEmptyState(title, "That rule leaves the list empty.", action, { role: "status" });
}

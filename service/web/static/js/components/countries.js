// Country names, and the filter on an artist's country.

import { apiGet } from "../core/api.js";
import { createSelect } from "./controls.js";

const regionNames = new Intl.DisplayNames("en", { type: "region" });

/** Return the name for an ISO 3166-1 alpha-2 `code`, or `code` itself if it is not one. */
export const formatCountry = (code) =>
  /^[a-z]{2}$/i.test(code) ? regionNames.of(code.toUpperCase()) : code;

export const formatCountries = (codes) =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(codes.map(formatCountry));

/** Fetch the codes of the countries that the catalogue's artists are from. */
export const fetchCountryCodes = async () =>
  (await apiGet("countries")).results.map(({ country }) => country);

/** Create a select among `codes`. Its value is a list, since a phrase may name several. */
export function createCountryFilter(codes, onChange) {
  const options = codes
    .map((code) => [code, formatCountry(code)])
    .sort((a, b) => a[1].localeCompare(b[1], "en"));
  const { element, setValue } = createSelect("From", [["", "Any country"], ...options], (value) =>
    onChange(value ? value.split(",") : []),
  );
  return { element, setValue: (values) => setValue(values.join(), formatCountries(values)) };
}

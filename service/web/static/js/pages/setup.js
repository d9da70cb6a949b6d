// The operator's first run: steps that can be done in any order, skipped and done again.

import { renderSignInPage } from "../components/sign-in.js";
import { renderError } from "../components/status-messages.js";
import { createButton, createIcon, generateId, h, setChildren, setText } from "../core/dom.js";
import { isOperator } from "../core/session.js";
import { buildUrl, replaceUrl } from "../core/urls.js";
import { createCatalogueStep } from "../setup/catalogue.js";
import { createHistoriesStep, getSetupListener } from "../setup/histories.js";
import { createHouseholdStep } from "../setup/household.js";
import { createMusicServerStep } from "../setup/music-server.js";

const STEPS = [
  {
    key: "catalogue",
    title: "Get the catalogue",
    purpose: "Today’s artists, in place of the small starter set.",
    createContent: createCatalogueStep,
  },
  {
    key: "server",
    title: "Connect your music server",
    purpose: "For playlists of the music that you own.",
    createContent: createMusicServerStep,
  },
  {
    key: "histories",
    title: "Add a listening history",
    purpose: "So that recommendations start from what you play.",
    createContent: createHistoriesStep,
  },
  {
    key: "household",
    title: "Invite the household",
    purpose: "Everyone gets their own sign-in and their own taste.",
    createContent: createHouseholdStep,
  },
];

/**
 * Create a step's collapsible panel. `openStep(index)` opens that step and closes the others, and
 * `onChange()` is called when the step's summary changes.
 */
async function createStepPanel({ title, purpose, createContent }, index, openStep, onChange) {
  const [marker, summary] = [h("span.step-number", { "aria-hidden": "true" }), h("p.hint")];
  const body = h(".stack", { id: generateId() });
  const toggleButton = createButton("", () => openStep(body.hidden ? index : -1), {
    variant: ".borderless",
    iconName: "chevron-down",
    label: title,
  });
  toggleButton.setAttribute("aria-controls", body.id);
  const nextButton = createButton("", () => openStep(index + 1), { variant: ".small" });
  const element = h(
    "li.panel.setup-step",
    h("header", marker, h("div", h("h2", title), summary), toggleButton),
    body,
  );

  /** Replace the step's purpose by `text`, or restore it if `text` is null. */
  function setSummary(text, { isDone = text !== null } = {}) {
    element.classList.toggle("done", isDone);
    setChildren(marker, isDone ? createIcon("check") : String(index + 1));
    setText(summary, text ?? purpose);
    setText(nextButton, text === null ? "Skip" : "Next");
    onChange();
  }

  setSummary(null);
  setChildren(
    body,
    await createContent({ setSummary }).catch(renderError),
    h(".row.step-footer", nextButton),
  );
  return {
    element,
    toggleButton,
    setOpen(isOpen) {
      body.hidden = !isOpen;
      toggleButton.ariaExpanded = isOpen;
    },
  };
}

export default async function renderSetupPage(params) {
  if (!isOperator()) return renderSignInPage("token");
  const finishLink = h(
    "a.button.primary",
    { href: "recommend" },
    "See recommendations",
    createIcon("arrow-right"),
  );
  const updateFinishLink = () =>
    (finishLink.href = buildUrl("recommend", { listener: getSetupListener() }));

  function showStep(index) {
    for (const [panelIndex, panel] of panels.entries()) panel.setOpen(panelIndex === index);
  }

  function openStep(index) {
    showStep(index);
    replaceUrl(buildUrl("setup", { step: STEPS[index]?.key }));
    if (index >= 0) (panels[index]?.toggleButton ?? finishLink).focus();
  }

  const panels = await Promise.all(
    STEPS.map((step, index) => createStepPanel(step, index, openStep, updateFinishLink)),
  );
  const requestedIndex = STEPS.findIndex(({ key }) => key === params.get("step"));
  showStep(
    requestedIndex >= 0
      ? requestedIndex
      : panels.findIndex(({ element }) => !element.matches(".done")),
  );
  return [
    h(
      ".stack",
      h("h1", "Set up Tagaura"),
      h("p.lead", "Skip any step, and come back to it from Admin."),
    ),
    h(
      "ol.setup-steps",
      panels.map(({ element }) => element),
    ),
    h(".toolbar", h("p", "Any list of recommendations can become a playlist."), finishLink),
  ];
}

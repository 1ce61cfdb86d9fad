// What every page does.

import { toast } from "./feedback.js";
import "./forms.js";
import "./live.js";
import { refresh } from "./morph.js";

// The server writes times and counts days in the zone that this cookie names.
const zone = `sidecar_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
if (!document.cookie.split("; ").includes(zone)) {
  document.cookie = `${zone}; path=/console; max-age=31536000; samesite=lax`;
  const shown = document.getElementById("zone");
  if (shown && shown.textContent !== zone.split("=")[1]) refresh().catch(() => {});
}

// On a phone, a long row of tabs scrolls sideways.
for (const current of document.querySelectorAll(":is(.tabs, .pills) > [aria-current]")) {
  const row = current.parentElement;
  row.scrollLeft = current.offsetLeft - (row.clientWidth - current.offsetWidth) / 2;
}

const CLICKS = {
  "[data-open]": (button) => document.getElementById(button.dataset.open).showModal(),
  "[data-close]": (button) => button.closest("dialog").close(),
  "[data-copy]": (button) => copy(button.parentElement.querySelector("code")),
  ".menu-button": (button) => (button.ariaExpanded = String(button.ariaExpanded !== "true")),
};

document.addEventListener("click", (event) => {
  for (const [selector, act] of Object.entries(CLICKS)) {
    const button = event.target.closest(selector);
    if (button) act(button);
  }
});

// Filters apply as they change, in place, so that the keyboard keeps its position.
for (const type of ["change", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest("form.filters");
    if (!form || (type === "change" && !event.target.matches("select, [type=checkbox], [type=radio]"))) return;
    event.preventDefault();
    const url = new URL(form.getAttribute("action") ?? location.pathname, location.href);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
    if (url.href !== location.href) history.pushState(null, "", url);
    refresh().catch(() => location.reload());
  });
}

let shownQuery = location.search;
document.addEventListener("console:patched", () => (shownQuery = location.search));
window.addEventListener("popstate", () => location.search !== shownQuery && location.reload());

async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast("Copied");
  } catch {
    // There is no clipboard on plain http.
    getSelection().selectAllChildren(code);
    toast("Selected. Copy it with your keyboard.");
  }
}

// Following the newest turn, and links to rows of the timeline.

import "./replay.js";

const NEAR_PIXELS = 40;

const byId = (id) => document.getElementById(id);
const isLive = () => byId("whisper-box")?.hidden === false && "live" in byId("dock").dataset;
const asked = (name) => new URLSearchParams(location.search).get(name);

/** How far the end of the timeline lies below what can be seen. */
function overhang() {
  return byId("timeline").getBoundingClientRect().bottom + 12 - byId("dock").getBoundingClientRect().top;
}

let isFollowing = isLive() && !location.hash && !asked("around");
let wasLive = isLive();
let scrolledTo = scrollY;

function showNewest() {
  scrollBy(0, Math.max(0, overhang()));
  scrolledTo = scrollY;
}

// The timeline's own growth and our own scrolling are no sign that the viewer has left.
function noteScrolling() {
  if (scrollY === scrolledTo || !byId("timeline")) return;
  scrolledTo = scrollY;
  isFollowing = !asked("around") && overhang() < NEAR_PIXELS;
}

// A stream adds parts to the timeline. Those that have left its window go, without moving what is being read.
function arrangeParts() {
  const { first, last } = byId("timeline-before").dataset;
  const endWas = overhang();
  let previous = null;
  for (const part of [...byId("parts").children].sort((one, other) => one.dataset.part - other.dataset.part)) {
    if (Number(part.dataset.part) < Number(first) || Number(part.dataset.part) > Number(last)) {
      part.remove();
      continue;
    }
    if (previous && part.previousElementSibling !== previous) previous.after(part);
    previous = part;
  }
  scrollBy(0, overhang() - endWas);
}

/** A long call is shown in part, so a row that is not here is asked for. */
function goAround(anchor) {
  const url = new URL(location.href);
  url.searchParams.set("around", anchor);
  url.hash = anchor;
  location.replace(url);
}

function showTarget() {
  const anchor = location.hash.slice(1);
  const row = byId(anchor);
  if (row?.matches(".entry")) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  } else if (!row && /^(turn|tool|whisper)-/.test(anchor) && asked("around") !== anchor) {
    if (document.querySelector("[data-elsewhere]")) goAround(anchor);
  }
}

document.addEventListener("console:patched", () => {
  if (!byId("timeline")) return;
  arrangeParts();
  if (isFollowing && wasLive) showNewest();
  wasLive = isLive();
});
document.addEventListener("call:replayed", () => {
  scrollBy(0, overhang());
  scrolledTo = scrollY;
  isFollowing = true;
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-elsewhere]");
  // The point of the replay goes along.
  if (link && asked("at")) link.search = new URLSearchParams({ at: asked("at"), around: link.dataset.elsewhere });
});
document.addEventListener("console:done", (event) => {
  if (event.target.id !== "whisper-form" || !isLive()) return;
  isFollowing = true;
  showNewest();
});
addEventListener("scroll", noteScrolling, { passive: true });
addEventListener("hashchange", showTarget);

document.querySelector("#player audio")?.addEventListener("error", () => (byId("player-fault").hidden = false));
new ResizeObserver(([{ contentRect }]) => {
  document.documentElement.style.setProperty("--beside-height", `${contentRect.height}px`);
}).observe(byId("beside"));

showTarget();
if (isFollowing) showNewest();

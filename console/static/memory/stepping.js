// Moving between turns or questions in place: by their links, the arrow keys, or a bar of the chart.

import { refresh } from "../frame/morph.js";

const KEYS = { ArrowLeft: "step-prev", ArrowRight: "step-next" };
let shownPath = location.pathname;
let moves = Promise.resolve();

// Each move starts from the page that the last one left, so no press of a key is lost.
function move(destination) {
  moves = moves.then(async () => {
    const address = destination();
    if (!address) return;
    history.pushState(null, "", address);
    shownPath = location.pathname;
    await refresh().catch(() => location.reload());
  });
}

const isPlain = (event) => !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
let isRepeating = false;

document.addEventListener("keydown", (event) => {
  const id = KEYS[event.key];
  if (!id || !isPlain(event) || event.target.closest("input, select, textarea, dialog, .table")) return;
  event.preventDefault();
  // A held key repeats faster than pages come, and must stop when it is let go.
  if (event.repeat && isRepeating) return;
  isRepeating = true;
  move(() => document.getElementById(id)?.href);
  moves.then(() => (isRepeating = false));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-step][href]");
  const chart = event.target.matches(".hover") && event.target.closest("[data-bars]");
  if (link && isPlain(event)) {
    event.preventDefault();
    move(() => link.href);
  } else if (chart) {
    const query = chart.dataset.bars.split(" ")[[...chart.querySelectorAll(".hover")].indexOf(event.target)];
    move(() => location.pathname + query);
  }
});

window.addEventListener("popstate", () => location.pathname !== shownPath && location.reload());

// The frame has read the turn by now, and a number left in the box would soon be out of date.
window.addEventListener("submit", (event) => event.target.matches("#memory-jump") && event.target.reset());

function showFacts() {
  for (const prompt of document.querySelectorAll(".memory-sent")) {
    const mark = prompt.querySelector("mark");
    prompt.scrollTop = mark ? mark.offsetTop - prompt.clientHeight / 3 : 0;
  }
}

document.addEventListener("console:patched", showFacts);
showFacts();

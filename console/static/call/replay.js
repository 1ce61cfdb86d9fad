// The slider. One request is under way at a time, and the next asks for wherever the slider is by then.

import { toast } from "../frame/feedback.js";
import { refresh } from "../frame/morph.js";

// Browsers limit how often a page may change its address.
const SHORTEST_STEP_MILLISECONDS = 100;

const slider = document.getElementById("position");
let wanted = null;
let isLoading = false;

async function moved() {
  wanted = slider.value === slider.max ? "" : slider.value;
  if (isLoading) return;
  isLoading = true;
  try {
    while (wanted !== null) {
      const url = new URL(location.pathname, location.href);
      if (wanted) url.searchParams.set("at", wanted);
      wanted = null;
      history.replaceState(null, "", url);
      const pause = new Promise((resolve) => setTimeout(resolve, SHORTEST_STEP_MILLISECONDS));
      await refresh();
      document.dispatchEvent(new Event("call:replayed"));
      await pause;
    }
  } catch (error) {
    toast(`That point could not be shown. ${error.message}`);
  }
  isLoading = false;
  showPosition();
}

// Once a person has moved an input, it no longer follows its `value` attribute.
function showPosition() {
  if (!isLoading) slider.value = slider.defaultValue;
}

slider.addEventListener("input", moved);
document.addEventListener("console:patched", showPosition);
slider.form.addEventListener("click", (event) => {
  const button = event.target.closest("[data-step]");
  if (!button) return;
  slider.valueAsNumber += Number(button.dataset.step);
  // "Back to the end" is about to be disabled, and would drop the focus.
  if (button === slider.form.lastElementChild) slider.focus();
  moved();
});

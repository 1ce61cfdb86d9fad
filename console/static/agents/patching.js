// A form with `data-changes` sends only what was changed in it. A field cannot hold every value exactly, and
// someone else may have changed the others since the page was shown.
//
//   data-alone     a row with only this field filled in is sent as its text, not as an object
//   data-unticked  the list is of the boxes that are not ticked
//   data-whole     clearing this field removes the object that is named
//   data-remove    a button that removes the secret that is named

import { Refusal, asSentence, request } from "../frame/api.js";
import { confirmed, toast } from "../frame/feedback.js";
import { refresh } from "../frame/morph.js";
import { lookUp, put, read } from "../frame/values.js";

const asShown = new WeakMap();
const asSent = new WeakMap();

function remember() {
  for (const form of document.querySelectorAll("form[data-changes]")) {
    if (asShown.has(form) && "edited" in form.dataset) continue;
    const untouched = form.cloneNode(true);
    untouched.reset();
    asShown.set(form, shaped(untouched, read(untouched, { isPatch: true })));
  }
}

function shaped(form, { body, controls }) {
  for (const [path, control] of [...controls]) {
    if (control.matches("[data-alone]")) {
      const row = path.slice(0, path.lastIndexOf("."));
      const { is_named: isNamed, ...fields } = lookUp(body, row);
      put(body, row, isNamed || Object.keys(fields).length > 1 ? fields : (fields[control.name] ?? ""));
      controls.set(row, control);
    } else if (control.matches("[data-unticked]")) {
      put(body, path, [...form.querySelectorAll("[data-unticked]:not(:checked)")].map((box) => box.value));
    }
  }
  return body;
}

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/** The merge patch from one value to another, or undefined if they are the same. */
function changes(before, after) {
  if (JSON.stringify(before) === JSON.stringify(after)) return undefined;
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const names = Object.keys({ ...before, ...after });
  const changed = names.map((name) => [name, changes(before[name], after[name])]).filter(([, each]) => each !== undefined);
  return changed.length ? Object.fromEntries(changed) : undefined;
}

document.addEventListener("console:sending", ({ target: form, detail }) => {
  if (!asShown.has(form)) return;
  asSent.set(form, structuredClone(shaped(form, detail)));
  detail.body = changes(asShown.get(form), detail.body) ?? {};
  for (const control of form.querySelectorAll("[data-whole]")) {
    if (lookUp(detail.body, control.name) === null) put(detail.body, control.dataset.whole, null);
  }
});

// A form that was edited again meanwhile is not redrawn, and its next changes count from what was saved.
document.addEventListener("console:done", ({ target: form }) => {
  if (asSent.has(form) && "edited" in form.dataset) asShown.set(form, asSent.get(form));
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-remove]");
  if (!button || !(await confirmed(button.dataset.confirm, "Remove"))) return;
  const { form } = button;
  try {
    await request(...form.dataset.api.split(" "), put({}, button.dataset.remove, null));
    await refresh();
    form.elements[button.dataset.remove]?.focus();
    toast("Removed");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    toast(asSentence(error.message));
  }
});

document.addEventListener("console:patched", remember);
remember();

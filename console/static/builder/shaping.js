// What the builder's forms send, where the API wants another shape than a field has. The attributes are
//   data-switch, data-off  a box that, while clear, sends `off` for a whole part
//   data-blank             the JSON to send for an empty field
//   data-commas            a list, typed with commas
//   data-times             a number in a larger unit than the API's
//   data-mapping           rows of names and values, as one object
//   data-speaks-for[-row]  where to show a fault that has no field of its own

import { lookUp, put } from "../frame/values.js";

function shapeField(body, path, control) {
  const { blank, commas, times } = control.dataset;
  const value = lookUp(body, path) ?? null;
  if (value === null) {
    if (blank !== undefined) put(body, path, JSON.parse(blank));
  } else if (commas !== undefined) {
    put(body, path, value.split(",").map((each) => each.trim()).filter(Boolean));
  } else if (times !== undefined) {
    put(body, path, Number((value * times).toPrecision(12)));
  }
}

// A merge patch keeps the keys that it does not name, so those that have gone are sent as null.
function shapeMapping(body, { mapping, had }) {
  const gone = JSON.parse(had).map((name) => [name, null]);
  put(body, mapping, Object.fromEntries([...gone, ...lookUp(body, mapping).map((row) => [row.name, row.value ?? ""])]));
}

document.addEventListener("console:sending", ({ target: form, detail: { body, controls } }) => {
  for (const [path, control] of [...controls]) {
    shapeField(body, path, control);
    if ("speaksForRow" in control.dataset) controls.set(path.slice(0, path.lastIndexOf(".")), control);
  }
  for (const each of form.querySelectorAll("[data-speaks-for]")) controls.set(each.dataset.speaksFor, each);
  for (const each of form.querySelectorAll("[data-mapping]")) shapeMapping(body, each.dataset);
  for (const box of form.querySelectorAll("[data-switch]")) {
    if (!box.checked) put(body, box.dataset.switch, JSON.parse(box.dataset.off));
  }
});

function showChosenFields() {
  for (const box of document.querySelectorAll("input[aria-controls]")) {
    for (const id of box.getAttribute("aria-controls").split(" ")) document.getElementById(id).disabled = !box.checked;
  }
}

document.addEventListener("change", showChosenFields);
// Going back, a browser restores the boxes without a change.
window.addEventListener("pageshow", showChosenFields);

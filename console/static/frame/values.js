// A form's fields as the JSON that the API takes. A dot in a name nests it, and `data-rows` makes a list.

import { Refusal } from "./api.js";

const READERS = {
  text: (text) => text,
  number: Number,
  percent: (text) => Number((Number(text) / 100).toPrecision(12)),
  lines: (text) => text.split("\n").map((line) => line.trim()).filter(Boolean),
  json: JSON.parse,
};

/** Gives the body, and each control by its path in it. In a merge patch, a cleared field is null. */
export function read(form, { isPatch = false, submitter = null } = {}) {
  const controls = new Map();

  function readScope(scope, prefix, clears) {
    const values = {};
    for (const element of scope.querySelectorAll("[data-rows], :is(input, select, textarea, button)[name]")) {
      if (element.parentElement.closest("[data-row], form") !== scope || element.matches(":disabled")) continue;
      const name = element.dataset.rows ?? element.name;
      controls.set(prefix + name, element);
      const value = element.dataset.rows
        ? [...element.querySelector("[data-list]").children].map((row, at) => readScope(row, `${prefix}${name}.${at}.`))
        : valueOf(element, prefix + name, lookUp(values, name), clears);
      if (value !== undefined) put(values, name, value);
    }
    return values;
  }

  function valueOf(control, field, earlier, clears) {
    if (control.tagName === "BUTTON" && control !== submitter) return undefined;
    if (control.type === "file" || (control.type === "radio" && !control.checked)) return undefined;
    if (control.type === "checkbox") {
      if (control.dataset.type !== "list") return control.checked;
      return [...(earlier ?? []), ...(control.checked ? [control.value] : [])];
    }
    const type = control.dataset.type ?? (control.type === "number" ? "number" : "text");
    const text = control.value.trim();
    // A secret is never shown, so a blank one means "as it is".
    if (!text && type !== "lines") return clears && control.type !== "password" ? null : undefined;
    try {
      return READERS[type](text);
    } catch (error) {
      const message = `This is not valid JSON: ${error.message}`;
      throw Object.assign(new Refusal(message, [{ field, message }]), { controls });
    }
  }

  return { body: readScope(form, "", isPatch), controls };
}

export function lookUp(values, name) {
  return name.split(".").reduce((within, key) => within?.[key], values);
}

export function put(values, name, value) {
  const keys = name.split(".");
  const last = keys.pop();
  keys.reduce((within, key) => (within[key] ??= {}), values)[last] = value;
  return values;
}

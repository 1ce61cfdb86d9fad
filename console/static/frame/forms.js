// Sends a `<form data-api="METHOD /path">`, and shows what came of it. The options are in frame/forms.html.

import { Refusal, asSentence, request } from "./api.js";
import { confirmed, toast, toastAfterLeaving } from "./feedback.js";
import { patch, refresh } from "./morph.js";
import { lookUp, read } from "./values.js";

const SIGN_IN = "/console/sign-in";

const editedSinceSending = new WeakSet();
let made = 0;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const options = { ...form.dataset };
  if (options.confirm && !(await confirmed(options.confirm, event.submitter?.textContent))) return;
  clearFaults(form);
  const [method, path] = options.api.split(" ");
  let controls;
  let isLeaving = false;
  try {
    const detail = { path, ...read(form, { isPatch: method === "PATCH", submitter: event.submitter }) };
    controls = detail.controls;
    form.ariaBusy = "true";
    editedSinceSending.delete(form);
    form.dispatchEvent(new CustomEvent("console:sending", { bubbles: true, detail }));
    await finish(form, options, await send(form, method, detail));
    isLeaving = Boolean(options.then);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401 && options.then === SIGN_IN) location.assign(SIGN_IN);
    else showFaults(form, error, error.controls ?? controls);
  } finally {
    // Until the next page has come, this one could still be sent again.
    if (!isLeaving) form.ariaBusy = null;
  }
});

window.addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[aria-busy]") && location.reload());

function send(form, method, { path, body }) {
  const file = form.querySelector('input[type="file"]')?.files[0];
  const headers = form.dataset.once ? { "Idempotency-Key": form.dataset.once } : {};
  if (!file) return request(method, path, method === "DELETE" ? undefined : body, headers);
  return request(method, `${path}?${new URLSearchParams(body)}`, file);
}

async function finish(form, options, response) {
  const text = await response.text();
  const isMarkup = response.headers.get("Content-Type")?.startsWith("text/html");
  const answer = text && !isMarkup ? JSON.parse(text) : {};
  form.closest("dialog")?.close();
  if (options.then) {
    if (options.done) toastAfterLeaving(options.done);
    location.assign(options.then.replace(/\{([\w.]+)\}/g, (_, name) => encodeURIComponent(lookUp(answer, name))));
    return;
  }
  if (!editedSinceSending.has(form)) {
    delete form.dataset.edited;
    form.reset();
  }
  const notes = options.done ? [options.done] : [];
  if (isMarkup) patch(text);
  // The change is made, and what it answered must be shown even if the page cannot be had again.
  else await refresh().catch(() => notes.push("Reload the page to see the change."));
  if (options.reveal) reveal(document.getElementById(options.reveal), answer);
  if (notes.length) toast(notes.length > 1 ? notes.map(asSentence).join(" ") : notes[0]);
  if (document.activeElement === document.body) document.querySelector("main").focus({ preventScroll: true });
  (form.isConnected ? form : document).dispatchEvent(new CustomEvent("console:done", { bubbles: true, detail: answer }));
}

function reveal(dialog, answer) {
  const slots = [...dialog.querySelectorAll("[data-answer]")];
  for (const slot of slots) slot.textContent = lookUp(answer, slot.dataset.answer);
  dialog.addEventListener("close", () => slots.forEach((slot) => slot.replaceChildren()), { once: true });
  dialog.showModal();
}

function clearFaults(form) {
  for (const fault of form.querySelectorAll(".fault")) fault.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.ariaInvalid = null;
    control.removeAttribute("aria-errormessage");
  }
}

function showFaults(form, refusal, controls) {
  if (form.matches(".inline")) return toast(asSentence(refusal.message));
  form.dataset.edited = "";
  const [, named, cause] = refusal.message.match(/^([\w.]+): (.*)$/s) ?? [];
  const faults = refusal.faults.length ? refusal.faults : [{ field: named ?? "", message: cause ?? refusal.message }];
  for (const { field, message } of faults) {
    const control = nearest(controls, field);
    const note = Object.assign(document.createElement("p"), { className: "fault", role: "alert", id: `fault-${++made}` });
    note.textContent = control || !field ? asSentence(message) : `${field}: ${message}`;
    (control?.closest(".field, .choice, .rows") ?? form).append(note);
    control?.setAttribute("aria-invalid", "true");
    control?.setAttribute("aria-errormessage", note.id);
    unfold(note);
  }
  form.querySelector(".fault").scrollIntoView({ block: "nearest" });
  form.querySelector("[aria-invalid]")?.focus();
}

function unfold(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// A browser cannot point at a field that is folded away.
document.addEventListener("invalid", ({ target }) => unfold(target), true);

function nearest(controls, field) {
  for (const keys = field.split("."); keys.length; keys.pop()) {
    const control = controls.get(keys.join("."));
    if (control && control.type !== "hidden") return control;
  }
  return null;
}

document.addEventListener("input", (event) => {
  const form = event.target.closest("form[data-api]");
  if (!form) return;
  form.dataset.edited = "";
  editedSinceSending.add(form);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-add-row], [data-remove-row], [data-raise-row]");
  if (!button) return;
  button.form.dataset.edited = "";
  const rows = button.closest("[data-rows]");
  if (button.matches("[data-add-row]")) return addRow(rows).querySelector("input, select, textarea")?.focus();
  const row = button.closest("[data-row]");
  if (button.matches("[data-raise-row]")) {
    row.previousElementSibling?.before(row);
    button.focus();
  } else {
    row.remove();
    rows.querySelector(":scope > [data-add-row]").focus();
  }
});

function addRow(rows) {
  const row = document.importNode(rows.querySelector(":scope > template").content.firstElementChild, true);
  made += 1;
  for (const name of ["id", "for", "aria-describedby"]) {
    for (const each of row.querySelectorAll(`[${name}]`)) each.setAttribute(name, `${each.getAttribute(name)}-${made}`);
  }
  return rows.querySelector("[data-list]").appendChild(row);
}

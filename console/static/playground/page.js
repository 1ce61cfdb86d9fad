// The playground's controls.

import { Refusal, asSentence } from "../frame/api.js";
import { toast } from "../frame/feedback.js";
import { read } from "../frame/values.js";
import { BLANK, canUndo, change, current, undo } from "./script.js";

const NEXT_KIND = { caller: "agent", agent: "caller", tool: "agent", silence: "agent" };
const TYPING_MILLISECONDS = 250;

const byId = (id) => document.getElementById(id);
const composer = byId("composer");
const fields = composer.elements;
const [agent, budget] = [byId("field-agent"), byId("field-max_tokens")];

/** Waits for a change, and says whether it was made. */
async function attempt(changing, complain = toast) {
  try {
    await changing;
    byId("problem").textContent = "";
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    complain(asSentence(error.faults[0]?.message ?? error.message));
    return false;
  } finally {
    showControls();
  }
}

function showControls() {
  const script = current();
  byId("undo").disabled = !canUndo();
  byId("reset").disabled = byId("end").disabled = !script.steps.length;
  byId("end").textContent = script.ended ? "Reopen call" : "End call";
  byId("example").hidden = !script.example;
  byId("example").textContent = `From an example: ${script.example}`;
  budget.placeholder = script.agent ? "The agent's" : budget.dataset.usual;
  if (agent) agent.value = script.agent ?? "";
}

function showComposer() {
  for (const part of composer.querySelectorAll("fieldset")) {
    part.hidden = part.disabled = !part.dataset.for.split(" ").includes(fields.kind.value);
  }
  fields.text.placeholder = fields.text.dataset[fields.kind.value] ?? "";
  fields.result.placeholder = fields.result.dataset[fields.outcome.value];
}

function showLatest() {
  byId("steps").scrollTop = byId("steps").scrollHeight;
}

function choose(kind) {
  fields.kind.value = kind;
  showComposer();
}

function chooseNext() {
  choose(NEXT_KIND[current().steps.at(-1)?.kind] ?? "caller");
}

const focusComposer = () => composer.querySelector("fieldset:enabled input").focus({ preventScroll: true });

composer.addEventListener("change", showComposer);
composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const step = read(composer).body;
  const typed = step.kind === "tool" ? ["result"] : step.kind === "silence" ? [] : ["text"];
  if (typed.includes("text") && !step.text) return;
  // The form is ready for the next line at once, so that a fast typist loses nothing.
  for (const name of typed) fields[name].value = "";
  choose(NEXT_KIND[step.kind]);
  focusComposer();
  const adding = change(({ steps }) => ({ steps: [...steps, step], ended: false }));
  if (await attempt(adding, (cause) => (byId("problem").textContent = cause))) return showLatest();
  for (const name of typed) fields[name].value ||= step[name] ?? "";
  choose(step.kind);
});

async function replaceSteps(changing) {
  if (!(await attempt(changing))) return;
  chooseNext();
  showLatest();
  if (document.activeElement.disabled || document.activeElement === document.body) focusComposer();
}

async function remove(index) {
  // The step that was clicked, even if an earlier removal has yet to move it.
  const gone = current().steps[index];
  await attempt(change(({ steps, ended }) => {
    const left = steps.filter((step) => step !== gone);
    return left.length ? { steps: left, ended } : BLANK;
  }));
  if (document.activeElement === document.body) byId("steps").focus({ preventScroll: true });
}

byId("playground").addEventListener("click", (event) => {
  const given = event.target.closest("[data-example], [data-remove]")?.dataset;
  if (given?.example) replaceSteps(change(() => JSON.parse(given.example)));
  else if (given) remove(Number(given.remove));
});
byId("undo").addEventListener("click", () => replaceSteps(undo()));
byId("reset").addEventListener("click", () => replaceSteps(change(() => BLANK)));
byId("end").addEventListener("click", () => replaceSteps(change(({ ended }) => ({ ended: !ended }))));
agent?.addEventListener("change", () => {
  const chosen = agent.value || null;
  attempt(change(() => ({ agent: chosen })));
});

let typing;
budget.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (budget.reportValidity()) attempt(change(() => ({ max_tokens: budget.valueAsNumber || null })));
  }, TYPING_MILLISECONDS);
});

budget.value = current().max_tokens ?? "";
chooseNext();
showControls();
if (current().steps.length || current().agent) {
  // The agent may have been deleted since.
  const isListed = [...(agent?.options ?? [])].some((option) => option.value === current().agent);
  attempt(change(() => (isListed ? {} : { agent: null }))).then(showLatest);
}

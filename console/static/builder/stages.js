// Keeps each exit pointing at its stage while stages are renamed, added, moved and removed.

const form = document.getElementById("script");
let targets = new WeakMap();

const stages = () => [...form.querySelectorAll(".stage")];
const exits = () => form.querySelectorAll('select[name="to"]');
const field = (stage, name) => stage.querySelector(`[name="${name}"]`);
const nameOf = (stage) => field(stage, "name").value.trim();
const named = () => stages().filter(nameOf);

function rememberTargets() {
  targets = new WeakMap();
  for (const exit of exits()) targets.set(exit, stages().find((stage) => nameOf(stage) === exit.value));
}

function offerStages() {
  for (const exit of exits()) {
    const options = named().map((stage) => new Option(nameOf(stage), nameOf(stage), false, stage === targets.get(exit)));
    exit.replaceChildren(new Option("Choose a stage", ""), ...options);
  }
}

form.addEventListener("input", ({ target }) => {
  const stage = target.closest(".stage");
  if (target.name === "to") targets.set(target, named()[target.selectedIndex - 1]);
  const shown = stage?.querySelector(`[data-shows="${target.name}"]`);
  if (shown) shown.textContent = target.value;
  if (shown && target.name === "name") offerStages();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-add-row], [data-remove-row], [data-raise-row]")) offerStages();
  const link = target.closest(".outline a");
  const stage = link && document.getElementById(link.hash.slice(1))?.closest(".stage");
  if (stage) stage.open = true;
});

document.addEventListener("console:patched", () => "edited" in form.dataset || rememberTargets());
window.addEventListener("beforeunload", (event) => "edited" in form.dataset && event.preventDefault());
rememberTargets();

// Writes the chosen looks into the widget's script tag.

const escaped = (text) => text.replace(/[&"<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function writeSnippet() {
  const snippet = document.getElementById("snippet");
  if (!snippet) return;
  const chosen = [...document.querySelectorAll("#looks [name]")].filter((field) => field.value !== (field.defaultValue ?? ""));
  const attributes = chosen.map((field) => ` data-${field.name}="${escaped(field.value)}"`).join("");
  snippet.querySelector("code").textContent = snippet.dataset.plain.replace(" async>", (end) => attributes + end);
}

document.addEventListener("input", writeSnippet);
document.addEventListener("console:patched", writeSnippet);

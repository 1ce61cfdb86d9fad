// The operator's own tools: a list of arguments as a JSON schema, and a new signing secret.

const SECRET_BYTES = 32;

function schemaOf(rows) {
  const properties = Object.fromEntries(rows.map(({ name, type, description }) => [name, { type, description }]));
  const required = rows.filter((row) => row.required).map((row) => row.name);
  return { type: "object", properties, ...(required.length ? { required } : {}) };
}

document.addEventListener("console:sending", ({ detail: { body } }) => {
  for (const tool of body.toolbox?.http ?? []) {
    tool.parameters ??= schemaOf(tool.arguments ?? []);
    delete tool.arguments;
  }
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#make-secret")) return;
  const field = document.getElementById("signing-secret");
  const shown = document.getElementById("new-secret");
  field.value = `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(SECRET_BYTES))))}`;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  shown.querySelector("code").textContent = field.value;
  shown.hidden = false;
});

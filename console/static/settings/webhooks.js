// What an empty field means in a webhook's form: every agent, and the address as it is.

document.addEventListener("console:sending", ({ target, detail: { body } }) => {
  if (!target.matches("[data-webhook]")) return;
  if (!body.agents?.length) body.agents = null;
  if (!body.url) delete body.url;
});

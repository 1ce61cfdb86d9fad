// Sends the file to the chosen agent, and shows the tally that comes back.

import { asSentence } from "../frame/api.js";

const byId = (id) => document.getElementById(id);
let agent;

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const most = Number(target.form.dataset.mostBytes);
  const isTooLarge = target.files[0]?.size > most;
  target.setCustomValidity(isTooLarge ? `This file is over ${most / 2 ** 20} MB. Split it, or gzip it.` : "");
});

document.addEventListener("console:sending", ({ target: form, detail }) => {
  if (form !== byId("upload")) return;
  agent = detail.body.agent;
  detail.path = detail.path.replace("{agent}", agent);
  detail.body = { name: form.elements.file.files[0].name.slice(0, 200), tool_data: detail.body.tool_data };
  byId("tally").hidden = true;
  byId("progress").textContent = "Reading the file. A large one takes minutes.";
});

byId("upload")?.addEventListener("console:done", ({ target: form, detail: tally }) => {
  form.elements.agent.value = agent;
  const counts = [tally.imported, tally.existing, tally.unreadable];
  byId("tally").querySelectorAll(".stat-value").forEach((slot, at) => (slot.textContent = counts[at].toLocaleString("en")));
  byId("see-calls").search = `?agent=${agent}`;
  byId("problems").hidden = !tally.problems.length;
  byId("problems").querySelector("tbody").replaceChildren(...tally.problems.map(rowOf));
  const unlisted = tally.unreadable - tally.problems.length;
  byId("unlisted").textContent = unlisted ? `${unlisted.toLocaleString("en")} more are not listed.` : "";
  byId("tally").hidden = false;
  byId("tally").focus();
});

function rowOf({ file, line, cause }) {
  const row = document.createElement("tr");
  for (const [textContent, className] of [[file, "speech"], [line ?? "–", "numeric"], [asSentence(cause), "speech"]]) {
    Object.assign(row.insertCell(), { textContent, className });
  }
  return row;
}

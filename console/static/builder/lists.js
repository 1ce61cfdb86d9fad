// Sending numbers, and showing what the API made of each row.

import { asSentence } from "../frame/api.js";

const MOST_SHOWN = 200;
const LEFT_OUT = { problems: "Refused", duplicates: "Repeated", do_not_call: "Not to be called" };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const report = () => document.getElementById("upload-report");
const counted = (count) => count.toLocaleString("en");

// A form that holds a file is not redrawn, so the list's live status is read as it is sent.
document.getElementById("upload")?.addEventListener("submit", ({ target: form }) => {
  const isRunning = document.querySelector("[data-running]");
  form.dataset.confirm = isRunning ? "This list is running, so the people in this file will be called." : "";
});

document.addEventListener("console:sending", ({ target: form, detail }) => {
  if (!("reports" in form.dataset)) return;
  report().replaceChildren();
  const { typed, ...query } = detail.body;
  if (form.elements.file.files.length) detail.body = query;
  else Object.assign(detail, { path: `${detail.path}?${new URLSearchParams(query)}`, body: typed });
});

document.addEventListener("console:done", ({ detail: answer }) => {
  if (!answer.problems || !report()) return;
  const groups = Object.entries(LEFT_OUT).filter(([name]) => answer[name]?.length);
  const leftOut = groups.reduce((sum, [name]) => sum + answer[name].length, 0);
  const totals = [`${counted(answer.added)} added`];
  if (answer.already_listed) totals.push(`${counted(answer.already_listed)} already listed`);
  if (leftOut) totals.push(`${counted(leftOut)} left out`);
  report().replaceChildren(
    element("p", { className: `notice ${leftOut ? "warn" : "good"}` }, `${totals.join(", ")}.`),
    ...groups.map(([name, title]) => group(title, answer[name])),
  );
});

function group(title, rows) {
  const items = rows.slice(0, MOST_SHOWN).map(({ line, entry, cause }) => {
    return element("li", { className: "speech" }, element("strong", {}, `Line ${line ?? entry}: `), asSentence(cause));
  });
  if (rows.length > MOST_SHOWN) items.push(element("li", {}, `And ${counted(rows.length - MOST_SHOWN)} more.`));
  const heading = element("summary", {}, `${title}: ${counted(rows.length)}`);
  return element("details", { className: "fold", open: rows.length <= 10 }, heading, element("ul", { className: "plain small" }, ...items));
}

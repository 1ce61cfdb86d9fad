// The script: kept in this tab, and changed only once the server has shown what comes of the change.

import { request } from "../frame/api.js";
import { patch } from "../frame/morph.js";

export const BLANK = { steps: [], ended: false, example: null };

const KEY = "playground";
const MOST_UNDONE = 50;
// Whoever signs in next in this tab does not get the last person's script.
const owner = document.querySelector('meta[name="csrf-token"]').content;
const earlier = [];
let script = { ...BLANK, agent: null, max_tokens: null, ...saved() };
let queue = Promise.resolve();

export const current = () => script;
export const canUndo = () => earlier.length > 0;

/** `edit` gives the fields to change. Edits apply in order, each to the script that the last one left. */
export function change(edit) {
  return inTurn(async () => {
    const { steps, ended, example } = script;
    await show(edit(script));
    if (script.steps !== steps || script.ended !== ended) earlier.push({ steps, ended, example });
    if (earlier.length > MOST_UNDONE) earlier.shift();
  });
}

export function undo() {
  return inTurn(async () => {
    await show(earlier.at(-1));
    earlier.pop();
  });
}

function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

async function show(changes) {
  const next = { ...script, ...changes };
  const { example, ...body } = next;
  patch(await (await request("POST", "/console/playground", body)).text());
  script = next;
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ owner, script }));
  } catch {
    // With storage full, the script lasts until a reload.
  }
}

function saved() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    return kept.owner === owner && Array.isArray(kept.script.steps) ? kept.script : {};
  } catch {
    return {};
  }
}

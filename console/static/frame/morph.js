// Making the page match new HTML from the server, without disturbing focus, scroll or what is being typed.

import { request } from "./api.js";

// The only way from a string to markup. Nothing but the server's own rendering may be given to it.
const policy = window.trustedTypes?.createPolicy("console", { createHTML: (html) => html });
const trusted = (html) => policy?.createHTML(html) ?? html;

let patches = 0;
let refreshes = 0;

/** Each top-level element replaces the one with its id, or else joins the one that its `data-into` names. */
export function patch(html) {
  patches += 1;
  const template = document.createElement("template");
  template.innerHTML = trusted(html);
  for (const fresh of [...template.content.children]) {
    const shown = document.getElementById(fresh.id);
    if (shown) morph(shown, fresh);
    else document.getElementById(fresh.dataset.into)?.append(fresh);
  }
  document.dispatchEvent(new Event("console:patched"));
}

/** Show this page as the server would now give it. Of several requests, the last one made stands. */
export async function refresh() {
  const mine = ++refreshes;
  const patchesBefore = patches;
  const html = await (await request("GET", location.href)).text();
  if (mine !== refreshes) return;
  const fresh = new DOMParser().parseFromString(trusted(html), "text/html");
  document.title = fresh.title;
  for (const part of fresh.querySelectorAll("#main, #zone")) morph(document.getElementById(part.id), part);
  document.dispatchEvent(new CustomEvent("console:patched", { detail: { wasOvertaken: patches !== patchesBefore } }));
}

function morph(shown, fresh) {
  if (shown.isEqualNode(fresh) && !shown.querySelector?.("template")) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
  } else if (shown.tagName === "TEMPLATE") {
    shown.replaceWith(fresh);
  } else if (!shown.matches("[data-keep], [data-edited], dialog[open]")) {
    copyAttributes(shown, fresh);
    morphChildren(shown, fresh);
  }
}

function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

// A form's `id` property would be its field of that name, if it had one.
const idOf = (node) => node.getAttribute?.("id") ?? "";

function morphChildren(shown, fresh) {
  const wanted = new Set([...fresh.children].map(idOf));
  for (const child of [...shown.children]) if (idOf(child) && !wanted.has(idOf(child))) child.remove();
  const named = new Map([...shown.children].filter(idOf).map((child) => [idOf(child), child]));
  let place = shown.firstChild;
  for (const node of [...fresh.childNodes]) {
    const match = idOf(node) ? named.get(idOf(node)) : place && !idOf(place) && place;
    if (!match || match.nodeName !== node.nodeName) {
      shown.insertBefore(node, place);
      continue;
    }
    while (place && place !== match && !idOf(place)) place = removed(place);
    if (place === match) place = place.nextSibling;
    else shown.insertBefore(match, place);
    morph(match, node);
  }
  while (place) place = removed(place);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

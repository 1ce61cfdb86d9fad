// Requests to this server, with the session's token.

import { showOffline } from "./feedback.js";

const token = document.querySelector('meta[name="csrf-token"]').content;

export class Refusal extends Error {
  /** `faults` are the API's `{field, message}` pairs. */
  constructor(message, faults = [], status = null) {
    super(message);
    this.faults = faults;
    this.status = status;
  }
}

/** A path under /v1 goes to the API. A `body` is sent as JSON, unless it is a file. */
export async function request(method, path, body, headers = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(path.startsWith("/v1/") ? `/console/api${path}` : path, {
    method,
    headers: { ...headers, "X-CSRF-Token": token, ...(isFile ? {} : { "Content-Type": "application/json" }) },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refusal("The server did not answer. Check your connection and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) showOffline("session");
  const problem = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
  throw new Refusal(problem.detail, problem.errors, response.status);
}

/** A socket to a route under /v1. */
export function socket(path) {
  return new WebSocket(`${location.origin.replace("http", "ws")}/console/api${path}?csrf_token=${token}`);
}

export function asSentence(text) {
  const beginsWithFile = /^\S+\.\w+: /.test(text);
  return (beginsWithFile ? text : text.charAt(0).toUpperCase() + text.slice(1)) + (/[.?!]$/.test(text) ? "" : ".");
}

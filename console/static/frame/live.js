// Follows the stream that an element names in `data-live`.

import { request } from "./api.js";
import { showOffline } from "./feedback.js";
import { patch } from "./morph.js";

const RETRY_MILLISECONDS = 5000;
const FINAL_CAUSES = { 401: "session", 404: "deletion" };
let source = null;

// A browser has only six connections to a host, so a hidden tab gives its own up.
function follow() {
  const url = !document.hidden && document.querySelector("[data-live]")?.dataset.live;
  if (url && source?.url === new URL(url, location.href).href) return;
  stop();
  if (!url) return showOffline(null);
  source = new EventSource(url);
  source.onopen = () => showOffline(null);
  source.onmessage = (event) => patch(event.data);
  source.onerror = () => {
    showOffline("connection");
    if (source.readyState === EventSource.CLOSED) recover(url);
  };
}

// An EventSource does not tell why it was refused.
async function recover(url) {
  stop();
  const status = await request("GET", url).then((response) => response.body.cancel(), (error) => error.status);
  if (source) return;
  if (status in FINAL_CAUSES) showOffline(FINAL_CAUSES[status]);
  else setTimeout(follow, RETRY_MILLISECONDS);
}

function stop() {
  source?.close();
  source = null;
}

document.addEventListener("visibilitychange", follow);
document.addEventListener("console:patched", ({ detail }) => {
  // A stream sends nothing twice, so only a new one can bring back what a slow refresh has undone.
  if (detail?.wasOvertaken) stop();
  follow();
});
window.addEventListener("pageshow", follow);
window.addEventListener("pagehide", stop);
follow();

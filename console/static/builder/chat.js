// The test chat, over the API's own socket.

import { asSentence, socket } from "../frame/api.js";
import { confirmed } from "../frame/feedback.js";

const REAL_TOOLS = "What the agent books, saves, sends or asks of your server in this chat will really happen.";
const part = (id) => document.getElementById(id);
const [chat, said, words, setup] = ["chat", "said", "words", "setup"].map(part);
const agent = chat.dataset.agent;

let line = null;
let reply = null;
let stage = null;

function add(className, text, speaker) {
  const item = Object.assign(document.createElement("div"), { className });
  if (speaker) item.append(Object.assign(document.createElement("span"), { className: "hint", textContent: speaker }));
  const speech = item.appendChild(Object.assign(document.createElement("p"), { className: "speech", textContent: text }));
  said.append(item);
  said.scrollTop = said.scrollHeight;
  return speech;
}

function awaitReply() {
  reply = add("turn agent", "", "Agent");
  said.ariaBusy = "true";
}

function endReply() {
  if (reply && !reply.textContent) reply.parentElement.remove();
  reply = null;
  said.ariaBusy = null;
}

function showFault(text) {
  part("chat-fault").hidden = !text;
  part("chat-fault").querySelector(".notice > div").textContent = text;
}

function setOpen(isOpen) {
  for (const control of part("composer").elements) control.disabled = !isOpen;
  part("hang-up").hidden = !isOpen;
  if (isOpen) words.focus();
}

function end(note) {
  const closing = line;
  line = null;
  closing?.close(1000);
  endReply();
  setOpen(false);
  if (note) add("aside", note);
  if (document.activeElement.matches("body, :disabled, [hidden]")) part("restart").focus();
}

const FRAMES = {
  started({ id }) {
    Object.assign(part("call-link"), { href: `/console/calls/${id}`, hidden: false });
    chat.dataset.live = `/console/agents/${agent}/chat/${id}/live`;
    document.dispatchEvent(new Event("console:patched"));
    awaitReply();
    setOpen(true);
  },
  say({ text }) {
    if (!reply) awaitReply();
    reply.append(text);
    said.scrollTop = said.scrollHeight;
  },
  end_of_reply(frame) {
    endReply();
    if (stage && frame.stage !== stage) add("aside", `Now in the stage ${frame.stage}`);
    stage = frame.stage;
    if (frame.transfer_to) end(`A phone call would now go to ${frame.transfer_to}. Nobody was dialled.`);
    else if (frame.hangs_up) end("The agent hung up.");
  },
  error({ message }) {
    endReply();
    showFault(asSentence(message));
  },
};

function start(hasRealTools) {
  end();
  stage = null;
  said.replaceChildren();
  showFault("");
  part("happenings").querySelector("ol").replaceChildren();
  delete chat.dataset.live;
  document.dispatchEvent(new Event("console:patched"));
  part("call-link").hidden = true;
  part("restart").hidden = false;
  part("tools-real").hidden = !hasRealTools;
  part("tools-simulated").hidden = hasRealTools;
  const given = [...setup.querySelectorAll("[data-variable]")].filter((field) => field.value.trim());
  const variables = Object.fromEntries(given.map((field) => [field.dataset.variable, field.value]));
  const opened = (line = socket(`/v1/agents/${agent}/chat`));
  opened.onopen = () => opened.send(JSON.stringify({ type: "start", test: true, real_tools: hasRealTools, variables }));
  opened.onmessage = ({ data }) => {
    const frame = JSON.parse(data);
    if (opened === line) FRAMES[frame.type]?.(frame);
  };
  opened.onclose = ({ code }) => opened === line && closed(code);
}

function closed(code) {
  if (code === 1000) return end("The chat was idle for too long, and has ended.");
  const hadStarted = !part("call-link").hidden;
  if (part("chat-fault").hidden) {
    showFault(
      hadStarted
        ? "The connection was lost. Restart to try again."
        : "The chat could not connect. Reload the page, in case your session has ended. A proxy in front of this server must pass WebSockets.",
    );
  }
  end();
}

setup.addEventListener("submit", async (event) => {
  event.preventDefault();
  const hasRealTools = setup.elements.tools.value === "real";
  if (!hasRealTools || (await confirmed(REAL_TOOLS, "Use real tools"))) start(hasRealTools);
});

part("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = words.value.trim();
  if (!text || !line) return;
  // Speaking over the agent cuts its reply to what had been shown, as on the phone.
  if (reply) line.send(JSON.stringify({ type: "interrupt", heard: reply.textContent }));
  endReply();
  showFault("");
  add("turn caller", text, "You");
  line.send(JSON.stringify({ type: "text", text }));
  awaitReply();
  words.value = "";
});

part("hang-up").addEventListener("click", () => end("You hung up."));
document.addEventListener("console:patched", () => (part("happenings").scrollTop = part("happenings").scrollHeight));

// One conversation at a time, over one socket. Nothing is requested until the visitor opens the panel.

const ENDED = "This chat has ended.";
const ENDINGS = {
  busy: "There are too many chats right now. Please try again later.",
  not_allowed: "Chat is not available on this page.",
  unavailable: "Chat is not available right now. Please try again later.",
  lost: "The connection was lost.",
  idle: "This chat ended because it was quiet for a while.",
  too_long: "This chat has reached its length limit.",
};
const VOICE_FAILURES = {
  microphone: "The microphone is not available. Allow it in your browser, or type instead.",
  transcription: "Sorry, I can't hear you right now. Please type your message.",
  speech: "Voice is not working right now. You can carry on by typing.",
};
const SLOW_DOWN = "That was not sent: there are too many messages. Please wait a minute and try again.";

class Chat {
  #script;
  #view;
  #socket = null;
  #isReady = false;
  #voice = null;
  // "listening" or "hearing", once the server takes the microphone's sound.
  #ear = null;
  #isPlaying = false;
  // Frames that wait for the sound before them to end.
  #queue = [];
  // Typed, and not yet taken by the server.
  #unconfirmed = [];

  constructor(script) {
    this.#script = script;
    let hasOpened = false;
    this.#view = new View(script.dataset, {
      open: () => {
        if (!hasOpened) this.#connect();
        hasOpened = true;
      },
      restart: () => this.#connect(),
      hide: () => this.#stopVoice(),
      end: () => this.#finish(),
      send: (text) => this.#type(text),
      toggleVoice: () => (this.#voice ? this.#stopVoice() : this.#startVoice()),
    });
  }

  #connect() {
    const url = new URL(`v1/widget/${encodeURIComponent(this.#script.dataset.token)}`, this.#script.src);
    url.protocol = url.protocol.replace("http", "ws");
    this.#view.begin();
    try {
      this.#socket = new WebSocket(url);
    } catch (error) {
      return this.#finish("unavailable", error.message);
    }
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#finish(this.#isReady ? "lost" : "unavailable");
  }

  #disconnect() {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
    this.#isReady = false;
  }

  #send(frame) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(frame instanceof ArrayBuffer ? frame : JSON.stringify(frame));
  }

  #type(typed) {
    if (!this.#socket) return false;
    // Half of an emoji, left by the field's length limit, is not valid in JSON.
    const text = new TextDecoder().decode(new TextEncoder().encode(typed));
    this.#unconfirmed.push(text);
    if (this.#isReady) this.#send({ type: "text", text });
    return true;
  }

  #receive(frame) {
    switch (frame.type) {
      case "ready":
        this.#isReady = true;
        this.#view.introduce(frame, frame.voice && Voice.isPossible);
        return this.#unconfirmed.forEach((text) => this.#send({ type: "text", text }));
      case "turn":
        if (frame.typed) this.#unconfirmed.shift();
        this.#queue = [];
        this.#isPlaying = false;
        this.#voice?.hush();
        return this.#view.addTurn(frame.text);
      case "slow_down":
        if (frame.text) this.#view.giveBack(this.#unconfirmed.shift());
        return this.#view.addNote(SLOW_DOWN);
      case "hearing":
      case "listening":
        return this.#setEar(frame.type);
      case "voice_failed":
        return this.#stopVoice(frame.part);
      case "ended":
        this.#disconnect();
        this.#voice?.stopListening();
        this.#queue.push(frame);
        return this.#setEar("listening");
      default:
        if (frame.audio && this.#voice) this.#decode(frame);
        this.#queue.push(frame);
        return this.#advance();
    }
  }

  async #decode(frame) {
    const voice = this.#voice;
    try {
      frame.sound = await voice.decode(frame.audio);
    } catch {
      if (voice === this.#voice) this.#stopVoice("speech");
    }
    this.#advance();
  }

  // A spoken sentence is shown as it begins to play, so the page and the transcript agree after a barge-in.
  #advance() {
    while (this.#queue.length && !this.#isPlaying) {
      const frame = this.#queue[0];
      const isSpoken = frame.audio && this.#voice;
      if (isSpoken && (!frame.sound || this.#ear === "hearing")) break;
      this.#queue.shift();
      if (frame.type === "say") this.#view.addToReply(frame.text);
      if (frame.type === "done") this.#view.finishReply(this.#voice !== null);
      if (frame.type === "ended") this.#finish(frame.reason, frame.detail);
      if (isSpoken) this.#play(frame);
    }
    if (!this.#ear) return;
    this.#view.setVoiceState(this.#ear === "hearing" ? "Hearing you…" : this.#isPlaying ? "Speaking…" : "Listening…");
  }

  #play({ sound, sentence }) {
    this.#isPlaying = true;
    this.#send({ type: "shown", sentence });
    this.#voice.play(sound, () => {
      this.#isPlaying = false;
      this.#advance();
    });
  }

  #setEar(ear) {
    this.#ear = this.#voice && ear;
    this.#voice?.setPaused(ear === "hearing");
    this.#advance();
  }

  async #startVoice() {
    const voice = (this.#voice = new Voice());
    const fail = () => voice === this.#voice && this.#stopVoice("microphone");
    this.#view.setVoiceState("Starting the microphone…");
    try {
      const worklet = new URL("widget-microphone.js", this.#script.src);
      await voice.listen(worklet, (frame) => this.#send(frame), fail);
    } catch {
      fail();
    }
    if (voice === this.#voice) this.#send({ type: "voice", on: true });
  }

  #stopVoice(failedPart) {
    if (this.#voice) {
      this.#voice.close();
      this.#voice = this.#ear = null;
      this.#isPlaying = false;
      this.#send({ type: "voice", on: false });
      this.#view.setVoiceState(null);
    }
    if (failedPart) this.#view.addNote(VOICE_FAILURES[failedPart]);
    this.#advance();
  }

  #finish(reason, detail) {
    if (detail) console.error(`Sidecar widget: ${detail}`);
    this.#disconnect();
    this.#queue = [];
    this.#stopVoice();
    this.#view.giveBack(this.#unconfirmed.splice(0).join("\n"));
    this.#view.finish(ENDINGS[reason] ?? ENDED);
  }
}

const script = document.currentScript;
const start = () => document.querySelector("sidecar-widget") || new Chat(script);
if (!script?.dataset.token) console.error("Sidecar widget: the script tag needs a data-token");
else if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();

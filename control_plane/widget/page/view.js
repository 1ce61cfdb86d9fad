// What the visitor sees. Nothing here parses markup: every string becomes a text node.

const AI_NOTICE = "You are talking to an AI. This chat is saved.";
const ICONS = {
  chat: "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-8l-5 4v-4H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  hide: "M6 9l6 6 6-6",
  send: "M12 19V5M6 11l6-6 6 6",
  microphone: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 18v3",
};

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

function iconButton(name, label) {
  return element("button", { type: "button", class: `icon ${name}`, "aria-label": label, title: label }, icon(name));
}

// Black or white, whichever has more contrast with a #rrggbb colour.
function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => (parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff";
}

class View {
  #title = element("h2", { id: "title", dir: "auto" }, "Chat");
  #notice = element("p", { id: "notice" }, AI_NOTICE);
  // A live log would be read out word by word as a reply streams, so whole replies are announced instead.
  #log = element("div", { class: "log", role: "log", "aria-live": "off", "aria-label": "Messages", tabindex: 0 });
  #announcer = element("div", { class: "unseen announcer", "aria-live": "polite" });
  #dots = element("div", { class: "dots", "aria-hidden": "true" }, element("i"), element("i"), element("i"));
  #status = element("p", { class: "status" });
  #field = element("textarea", {
    rows: 1, dir: "auto", "aria-label": "Message", placeholder: "Type a message", enterkeyhint: "send",
  });
  #microphone = iconButton("microphone", "Talk by voice");
  #send = iconButton("send", "Send");
  #end = element("button", { type: "button", class: "end" }, "End chat");
  #composer = element("div", { class: "composer" }, this.#field, this.#microphone, this.#send);
  #restart = element("button", { type: "button", class: "restart" }, "Start a new chat");
  #launcher;
  #panel;
  #reply = null;

  constructor(options, actions) {
    const hide = iconButton("hide", "Hide chat");
    const label = options.label || "Chat with us";
    this.#launcher = element("button", { type: "button", class: "launcher", "aria-haspopup": "dialog" }, icon("chat"), label);
    this.#panel = element(
      "dialog", { "aria-labelledby": "title", "aria-describedby": "notice" },
      element("div", { class: "head" }, this.#title, this.#end, hide, this.#notice),
      this.#log, this.#status, this.#composer, this.#restart, this.#announcer,
    );
    this.#microphone.hidden = this.#restart.hidden = true;
    this.setVoiceState(null);
    this.#fit();

    const submit = () => {
      const text = this.#field.value.trim();
      if (text && actions.send(text)) this.#field.value = "";
      this.#fit();
      this.#field.focus();
    };
    this.#launcher.onclick = () => {
      this.#open();
      actions.open();
    };
    hide.onclick = () => this.#panel.close();
    this.#panel.onclose = () => {
      this.#launcher.hidden = false;
      this.#launcher.focus();
      actions.hide();
    };
    this.#panel.onkeydown = (event) => {
      if (event.key === "Escape" && !event.isComposing) this.#panel.close();
    };
    this.#field.oninput = () => this.#fit();
    this.#field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      submit();
    };
    this.#send.onclick = submit;
    this.#microphone.onclick = actions.toggleVoice;
    this.#end.onclick = actions.end;
    this.#restart.onclick = actions.restart;
    this.#mount(options);
  }

  #mount({ theme = "auto", position = "right", accent = "" }) {
    const root = element("div", { class: "root", lang: "en", "data-theme": theme, "data-position": position });
    root.append(this.#launcher, this.#panel);
    if (/^#[0-9a-f]{6}$/i.test(accent)) {
      root.style.setProperty("--accent", accent);
      root.style.setProperty("--on-accent", inkOn(accent));
    }
    // What is typed here must not set off the host's keyboard shortcuts.
    for (const kind of ["keydown", "keypress", "keyup"]) root.addEventListener(kind, (event) => event.stopPropagation());
    // Unlike a style element, a constructed sheet needs nothing of a content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    const host = element("sidecar-widget");
    host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
    host.shadowRoot.append(root);
    document.body.append(host);
  }

  #open() {
    this.#launcher.hidden = true;
    // Where it covers the page, the page must not take the focus from behind it.
    if (matchMedia("(max-width: 480px), (max-height: 480px)").matches) this.#panel.showModal();
    else this.#panel.show();
    (this.#restart.hidden ? this.#field : this.#restart).focus();
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  #fit() {
    this.#send.setAttribute("aria-disabled", !this.#field.value.trim());
    this.#field.style.height = "";
    if (this.#field.value) this.#field.style.height = `${this.#field.scrollHeight + 2}px`;
  }

  // Follows the end of the log, unless the visitor has scrolled back to read.
  #keepingUp(change) {
    const log = this.#log;
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 48;
    change();
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }

  #bubble(kind, speaker, text) {
    const words = element("p", { dir: "auto" }, text);
    this.#dots.remove();
    this.#log.append(element("div", { class: `message ${kind}` }, element("span", { class: "unseen" }, speaker), words));
    return words;
  }

  #announce(text) {
    const line = element("p", {}, text);
    this.#announcer.append(line);
    setTimeout(() => line.remove(), 10000);
  }

  begin() {
    this.#reply = null;
    this.#log.replaceChildren(this.#dots);
    this.#composer.hidden = this.#end.hidden = false;
    this.#restart.hidden = true;
    this.#field.focus();
  }

  introduce({ title, notice, longest }, hasVoice) {
    this.#title.textContent = title;
    this.#notice.textContent = notice ? `${AI_NOTICE} ${notice}` : AI_NOTICE;
    this.#field.maxLength = longest;
    this.#microphone.hidden = !hasVoice;
  }

  addTurn(text) {
    this.#reply = null;
    this.#bubble("visitor", "You: ", text);
    this.#log.append(this.#dots);
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  giveBack(text) {
    this.#field.value = [text, this.#field.value].filter(Boolean).join("\n");
    this.#fit();
  }

  addToReply(text) {
    this.#keepingUp(() => {
      if (this.#reply) this.#reply.append(text);
      else if (text.trim()) this.#reply = this.#bubble("agent", "Assistant: ", text.trimStart());
    });
  }

  finishReply(wasSpoken) {
    if (this.#reply && !wasSpoken) this.#announce(this.#reply.textContent);
    this.#reply = null;
    this.#dots.remove();
  }

  addNote(text) {
    this.#keepingUp(() => this.#log.append(element("p", { class: "note" }, text)));
    this.#dots.remove();
    this.#announce(text);
  }

  setVoiceState(state) {
    this.#microphone.setAttribute("aria-pressed", state !== null);
    this.#keepingUp(() => {
      this.#status.textContent = state;
      this.#status.hidden = state === null;
    });
  }

  finish(text) {
    const hadFocus = this.#panel.matches(":focus-within");
    this.addNote(text);
    this.#composer.hidden = this.#end.hidden = true;
    this.#restart.hidden = false;
    if (hadFocus) this.#restart.focus();
  }
}

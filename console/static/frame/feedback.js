// Telling the viewer that something happened, and asking whether it should.

const TOAST_MILLISECONDS = 6000;
let fading;

export function toast(text) {
  const place = document.getElementById("toast");
  place.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => place.replaceChildren(), TOAST_MILLISECONDS);
}

export function toastAfterLeaving(text) {
  sessionStorage.setItem("toast", text);
}

/** Says why the page is no longer up to date. With no `cause`, it is again. */
export function showOffline(cause) {
  const offline = document.getElementById("offline");
  offline.hidden = !cause;
  for (const line of offline.querySelectorAll("[data-cause]")) line.hidden = line.dataset.cause !== cause;
}

export function confirmed(question, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector('[value="yes"]').textContent = verb?.trim() || "Go ahead";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

if (sessionStorage.getItem("toast")) toast(sessionStorage.getItem("toast"));
sessionStorage.removeItem("toast");

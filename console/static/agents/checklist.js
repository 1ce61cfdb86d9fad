// Remembers, in this browser, which items of a checklist are ticked.

for (const box of document.querySelectorAll("[data-tick]")) {
  box.checked = localStorage.getItem(box.dataset.tick) !== null;
  box.addEventListener("change", () => {
    if (box.checked) localStorage.setItem(box.dataset.tick, "");
    else localStorage.removeItem(box.dataset.tick);
  });
}

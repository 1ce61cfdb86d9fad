// "Apply" folds the filters away, since on a phone they cover the list.

document.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.matches("[data-apply]")) return;
  const fold = submitter.closest("details");
  fold.open = false;
  fold.querySelector("summary").focus();
});

// A search box's own cross empties it without submitting.
document.addEventListener("input", ({ target }) => {
  const wasSearching = new URLSearchParams(location.search).has("q");
  if (target.type === "search" && !target.value && wasSearching) target.form.requestSubmit();
});

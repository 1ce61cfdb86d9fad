// A server that refuses a large body may close the connection before the browser reads why, so it is said here.

document.addEventListener("change", ({ target }) => {
  const most = target.dataset.mostMebibytes;
  if (!most) return;
  const isTooLarge = target.files[0]?.size > most * 2 ** 20;
  target.setCustomValidity(isTooLarge ? `This file is over ${most} MiB. Run the evaluation with fewer calls or runs.` : "");
  target.reportValidity();
});

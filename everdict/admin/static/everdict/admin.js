document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A region that refreshes itself must not take the keyboard's place, or a selection, from its reader.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.target.getAttribute("hx-trigger")?.startsWith("every")) return;
  const selection = getSelection();
  const selected = !selection.isCollapsed && detail.target.contains(selection.anchorNode);
  if (selected || detail.target.querySelector(":focus-visible")) detail.shouldSwap = false;
  // The sign-in has run out.
  if (new URL(detail.xhr.responseURL).pathname !== location.pathname) location.reload();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (!event.target.matches("[data-enter-sends]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

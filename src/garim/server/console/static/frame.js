// What every page needs: local times, the phone's menu, dialogs and confirmations.

for (const time of document.querySelectorAll("time[datetime]")) {
  const at = new Date(time.dateTime);
  const local = new Date(at - at.getTimezoneOffset() * 60000).toISOString();
  time.title = time.textContent;
  time.textContent = local.slice(0, "seconds" in time.dataset ? 19 : 16).replace("T", " ");
}

document.addEventListener("click", ({ target }) => {
  const toggle = target.closest("[data-toggle]");
  toggle?.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") !== "true");
  const opener = target.closest("[data-dialog]");
  if (opener) document.getElementById(opener.dataset.dialog).showModal();
  target.closest("[data-select]")?.select();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

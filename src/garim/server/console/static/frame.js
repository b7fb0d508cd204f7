// What every page needs: local times, the phone's menu, search boxes and confirmations.

for (const time of document.querySelectorAll("time[datetime]")) {
  const at = new Date(time.dateTime);
  const local = new Date(at - at.getTimezoneOffset() * 60000).toISOString();
  time.title = time.textContent;
  time.textContent = local.slice(0, "seconds" in time.dataset ? 19 : 16).replace("T", " ");
}

for (const search of document.querySelectorAll("[data-narrows]"))
  search.addEventListener("input", () => {
    for (const item of document.querySelectorAll(search.dataset.narrows))
      item.hidden = !item.textContent.toLowerCase().includes(search.value.trim().toLowerCase());
  });

document.addEventListener("click", ({ target }) => {
  const toggle = target.closest("[data-toggle]");
  toggle?.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") !== "true");
  target.closest("[data-select]")?.select();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

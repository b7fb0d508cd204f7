// Live previews, an audit row's details, and a run's page that keeps up with its run.

const csrf = { "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
const post = (url, form, signal) =>
  fetch(url, { method: "POST", headers: csrf, body: new URLSearchParams(new FormData(form)), redirect: "manual", signal });

const editor = document.querySelector("form[data-preview]");
if (editor) {
  let timer, asking;
  const showFields = () => {
    for (const part of editor.querySelectorAll("[data-modes]"))
      part.hidden = !part.dataset.modes.split(" ").includes(editor.elements.mode.value);
  };
  const preview = async () => {
    asking?.abort();
    asking = new AbortController();
    const target = document.getElementById("preview");
    try {
      const response = await post(editor.dataset.preview, editor, asking.signal);
      if (response.ok) target.innerHTML = await response.text();
      else target.textContent = (await response.json()).error;
      target.classList.remove("stale");
    } catch {
      // It stays marked as stale, until a later answer arrives.
    }
  };
  showFields();
  document.addEventListener("input", ({ target }) => {
    if (target.form !== editor) return;
    showFields();
    document.getElementById("preview").classList.add("stale");
    clearTimeout(timer);
    timer = setTimeout(preview, 200);
  });
}

const current = document.querySelector(".rule[aria-current]");
if (current) current.parentElement.scrollTop = current.offsetTop - current.parentElement.clientHeight / 2;

for (const row of document.querySelectorAll("details[data-load]"))
  row.addEventListener("toggle", async () => {
    if (!row.open || row.children.length > 1) return;
    const response = await fetch(row.dataset.load, { headers: csrf });
    if (!response.ok) location.reload();
    else if (row.children.length === 1) row.insertAdjacentHTML("beforeend", await response.text());
  });

for (const field of document.querySelectorAll("[data-zone]"))
  field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

for (const form of document.querySelectorAll("form[data-seen]")) post(form.action, form).catch(() => {});

const progress = document.querySelector("[data-watch]")?.dataset.watch;
if (progress)
  setInterval(async () => {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (!response?.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.querySelector("[data-watch]")?.dataset.watch !== progress) location.reload();
  }, progress.startsWith("waiting") ? 4000 : 1000);

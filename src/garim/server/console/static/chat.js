// Asking, streaming and opening tokens. A value is only ever put on the page as text.

const $ = (selector) => document.querySelector(selector);
const opened = new Map();
let asking = null;

/** Post a form's data. Rejects with the server's own words. */
async function post(url, body, signal) {
  const headers = { "X-CSRF-Token": $("meta[name=csrf]").content };
  const response = await fetch(url, { method: "POST", headers, body, signal });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error?.message ?? error ?? `${response.status} ${response.statusText}`);
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function complain(error) {
  const problem = $("#problem");
  if (!problem) return alert(error.message);
  problem.textContent = error instanceof TypeError ? $("#composer").dataset.lost : error.message;
  problem.hidden = false;
}

function toEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/** Make a change, and follow it down unless the reader has scrolled away. */
function following(change) {
  const atEnd = innerHeight + scrollY > document.documentElement.scrollHeight - 120;
  change();
  if (atEnd) toEnd();
}

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function busy(on) {
  $("#turns").setAttribute("aria-busy", on);
  $("#send").hidden = on;
  $("#stop").hidden = !on;
}

async function ask(form) {
  const data = new FormData(form);
  if (asking || !(data.get("text").trim() || data.get("file")?.name)) return;
  asking = new AbortController();
  $("#problem").hidden = true;
  busy(true);
  let url, answer, failure;
  try {
    // The message leaves the box only once the server has taken it.
    for await (const event of events(await post(form.action, data, asking.signal))) {
      if (event.url) {
        url = event.url;
        history.replaceState(null, "", url);
        $("#opening")?.remove();
        $("#turns").hidden = false;
        $("#turns").append(element("div", "asked", data.get("text") || data.get("file").name));
        form.reset();
        listFiles();
        toEnd();
      } else if (event.step) {
        answer = null;
        following(() => $("#turns").append(element("p", "step", `${event.step}…`)));
      } else {
        answer ??= $("#turns").appendChild(element("div", "answer"));
        following(() => (answer.innerHTML = event.html));
        if (event.settled) answer = null;
      }
    }
  } catch (error) {
    // After a stop, the server needs a moment to keep what was written.
    if (asking.signal.aborted) await new Promise((done) => setTimeout(done, 400));
    else failure = error;
  }
  if (url) await redraw(url).catch((error) => (failure ??= error));
  asking = null;
  busy(false);
  if (failure) complain(failure);
}

/** Put the stored conversation in place of the streamed one, keeping what is being typed. */
async function redraw(url) {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("#composer")) return location.assign(url);
  const [box, position] = [$(".box"), scrollY];
  const typing = box.contains(document.activeElement);
  following(() => {
    for (const part of ["main", ".drawer"]) $(part).replaceWith(page.querySelector(part));
    $(".box").replaceWith(box);
    document.title = page.title;
    paint();
    scrollTo(0, position);
  });
  if (typing) $("textarea").focus({ preventScroll: true });
}

function paint() {
  for (const chip of document.querySelectorAll("[data-token]")) {
    const value = opened.get(chip.dataset.token);
    chip.textContent = value ?? chip.dataset.token;
    chip.classList.toggle("open", value !== undefined);
  }
}

/** Open the closed ones among `chips` or, if all are open, close them. */
async function toggle(chips) {
  const tokens = [...new Set([...chips].map((chip) => chip.dataset.token))];
  const closed = tokens.filter((token) => !opened.has(token));
  if (!closed.length) tokens.forEach((token) => opened.delete(token));
  for (let at = 0; at < closed.length; at += 5000) {
    const body = new URLSearchParams(closed.slice(at, at + 5000).map((token) => ["token", token]));
    const response = await post($(".bar").dataset.reveal, body);
    for (const pair of Object.entries(await response.json())) opened.set(...pair);
  }
  paint();
}

function listFiles() {
  const files = [...($("[name=file]")?.files ?? [])];
  const buttons = files.map(({ name }) => element("button", "small", `${name} ×`));
  buttons.forEach((button, index) => {
    button.type = "button";
    button.onclick = () => {
      const kept = new DataTransfer();
      files.forEach((file, other) => other === index || kept.items.add(file));
      $("[name=file]").files = kept.files;
      listFiles();
    };
  });
  $("#chosen").replaceChildren(...buttons);
  $("#chosen").hidden = !files.length;
}

document.addEventListener("click", (event) => {
  const { target } = event;
  // Selecting an open value in order to copy it must not close it.
  if (target.closest("[data-token]") && !target.contains(selected())) {
    event.preventDefault();
    toggle([target]).catch(complain);
  } else if (target.closest("#open-all")) {
    toggle(document.querySelectorAll("[data-token]")).catch(complain);
  } else if (target.closest("#stop")) {
    asking?.abort();
  } else if (target.closest("[data-example]")) {
    $("textarea").value = target.textContent;
    $("#composer").requestSubmit();
  }
});

function selected() {
  return getSelection().isCollapsed ? null : getSelection().anchorNode;
}

document.addEventListener("change", ({ target }) => target.name === "file" && listFiles());

document.addEventListener("submit", (event) => {
  if (event.target.id !== "composer") return;
  event.preventDefault();
  ask(event.target);
});

document.addEventListener("keydown", (event) => {
  // While Hangul is being composed, Enter only ends the syllable. Safari says so by code 229.
  const composing = event.isComposing || event.keyCode === 229;
  const sends = event.key === "Enter" && !event.shiftKey && !composing;
  if (sends && event.target.matches("textarea") && !matchMedia("(pointer: coarse)").matches) {
    event.preventDefault();
    $("#composer").requestSubmit();
  }
});

if ($("#turns:not([hidden])") && ($("#composer") || $(".paging"))) toEnd();

// The server draws the scene. This keeps it up to date, and sends what the visitor does.

import { merge } from "./merge.js";

const LOOK_MS = 400;
const WORTH_A_LOOK = ".post, .cue, .finale, .asker .waits.held";
const STOPPED = "The demo has stopped. Run `sayso demo` for a new link.";

const scene = document.getElementById("scene");
const trouble = document.getElementById("trouble");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
let shown = "";
let newestLook = 0;
let moving = false;

const player = () => scene.querySelector("[name=player]:checked").value;
const nextStep = () => scene.querySelector("[aria-current=step]");

function complain(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

async function call(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(STOPPED);
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

async function look() {
  const thisLook = ++newestLook;
  try {
    const html = await call(`scene?as=${player()}`);
    if (trouble.textContent === STOPPED) complain("");
    if (thisLook === newestLook && html !== shown) show(html);
  } catch (error) {
    complain(error.message);
  }
}

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("scene");
  const known = new Set(scene.querySelectorAll(WORTH_A_LOOK));
  const step = nextStep()?.id;
  const hadFocus = scene.contains(document.activeElement);
  if (fresh.dataset.generation !== scene.dataset.generation) scene.querySelector("[name=player]").click();
  shown = html;
  merge(scene, fresh);

  scene.querySelector("dialog:not([open])")?.showModal();
  for (const element of scene.querySelectorAll(WORTH_A_LOOK)) {
    if (!known.has(element)) reveal(element);
  }
  if (step !== nextStep()?.id) announce();
  // A pressed button goes away with its card or its step. The focus must then go somewhere.
  if (hadFocus && !scene.contains(document.activeElement)) {
    document.getElementById("guide").focus({ preventScroll: true });
  }
}

function reveal(element) {
  element.scrollIntoView({ block: "nearest", behavior: calm.matches ? "instant" : "smooth" });
}

function announce() {
  const lines = scene.querySelectorAll(".lesson, [aria-current=step] :is(h3, p), .finale h3");
  document.getElementById("news").textContent = [...lines].map((line) => line.textContent).join(" ");
}

async function move(fields) {
  if (moving) return false;
  moving = true;
  document.body.ariaBusy = "true";
  try {
    await call("moves", { method: "POST", body: JSON.stringify({ ...fields, player: player() }) });
    complain("");
    return true;
  } catch (error) {
    complain(error.message);
    return false;
  } finally {
    moving = false;
    document.body.ariaBusy = null;
    look();
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { plays } = event.target.dataset;
  if (plays) scene.querySelector(`[name=player][value=${plays}]`).click();
  const made = await move(Object.fromEntries(new FormData(event.target, event.submitter)));
  if (made && event.target.matches(".reply")) event.target.reset();
});

scene.addEventListener("change", (event) => {
  if (event.target.name !== "player") return;
  history.replaceState(null, "", `?as=${player()}`);
  look();
});

scene.addEventListener("cancel", () => move({ do: "dismiss" }), { capture: true });

for (const cue of scene.querySelectorAll(".cue")) reveal(cue);

for (;;) {
  if (!document.hidden) await look();
  await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
}

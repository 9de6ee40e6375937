// The review page: a running tally, and keys that mark items. Only its button sends anything.

import "./inbox.js"; // which restores the draft first

const items = [...document.querySelectorAll(".item")];
const tally = document.getElementById("tally");
const sendButton = () => document.querySelector("[data-own]");

const KEYS = new Map(
  Object.entries({
    a: (item) => mark(item, "approved"),
    d: (item) => mark(item, "denied"),
    e: (item) => item.querySelector("textarea").focus(),
    j: (item) => focusOn(items[items.indexOf(item) + 1] ?? sendButton()),
    k: (item) => focusOn(items[items.indexOf(item) - 1] ?? item),
  }),
);

function mark(item, verdict) {
  item.querySelector(`input[value=${verdict}]`).click();
  focusOn(items[items.indexOf(item) + 1] ?? firstUndecided() ?? sendButton());
}

function firstUndecided() {
  return items.find((item) => !item.querySelector(":checked"));
}

function focusOn(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const item = event.target.closest(".item");
  const isTyping = event.target.localName === "textarea";
  if (isTyping && item && event.key === "Escape") focusOn(item);
  if (isTyping || !KEYS.has(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  // The first press only shows which item the keys will mark. A held key marks one.
  if (!item) focusOn(firstUndecided() ?? items.at(-1));
  else if (!event.repeat || "jk".includes(event.key)) KEYS.get(event.key)(item);
}

function showTally() {
  const count = (verdict) => document.querySelectorAll(`.item input[value=${verdict}]:checked`).length;
  const [approved, denied] = [count("approved"), count("denied")];
  const left = items.length - approved - denied;
  tally.querySelector("progress").value = approved + denied;
  tally.querySelector("[role=status]").textContent =
    `${approved} approved, ${denied} denied${left ? `, ${left} to go` : ""}`;
  tally.hidden = false;
}

// Capturing, as these keys mean something else on other pages.
document.addEventListener("keydown", onKey, { capture: true });
document.addEventListener("input", showTally);
showTally();

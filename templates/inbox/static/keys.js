// Keyboard shortcuts. A key follows a link, but only moves to a button: Enter decides.

const TEXT_FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";
const ACTIONS = {
  j: () => moveBy(1),
  k: () => moveBy(-1),
  x: () => document.activeElement.closest("li")?.querySelector("input[name=ids]")?.click(),
  "?": () => document.getElementById("shortcuts")?.togglePopover(),
};

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.matches(TEXT_FIELDS)) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const action = ACTIONS[event.key] ?? actionOnPage(event.key);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

function actionOnPage(key) {
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  return target && (() => (target.localName === "a" ? target.click() : target.focus()));
}

function moveBy(step) {
  const links = [...document.querySelectorAll("[data-row]")];
  const position = links.findIndex((link) => link.closest("li").contains(document.activeElement));
  links[position < 0 ? 0 : position + step]?.focus();
}

// Merging new HTML into part of the page. Idiomorph does the work, and this says what it must
// leave alone. Its file is `dist/idiomorph.esm.js` of release 0.8.0, unchanged.

import { Idiomorph } from "./idiomorph.esm.js";

const FIELDS = "input:not([type=hidden]), textarea, select";
const WORDS_OF_A_FIELD = ["placeholder", "aria-label"];

// A merge never changes what a person has entered, or what they have unfolded.
const callbacks = {
  beforeNodeMorphed(old, fresh) {
    if (!old.matches?.(FIELDS)) return !old.matches?.("[data-keep]") && !old.isEqualNode(fresh);
    for (const name of WORDS_OF_A_FIELD) {
      if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    }
    return false;
  },
  beforeAttributeUpdated: (name) => name !== "open",
};

export function merge(element, fresh) {
  // Fields of one name in another part are other fields, and must not inherit what was typed.
  for (const part of element.querySelectorAll("[data-part]")) {
    if (!fresh.querySelector(`[data-part="${part.dataset.part}"]`)) part.remove();
  }
  identifyControls(element);
  identifyControls(fresh);
  Idiomorph.morph(element, fresh, { callbacks });
}

// Idiomorph reuses any element that has no id. A button or a box must never turn into another
// under someone's finger.
function identifyControls(root) {
  for (const control of root.querySelectorAll(`:is(${FIELDS}, button):not([id])`)) {
    const within = control.closest("[id]").getAttribute("id");
    const value = control.matches("button, [type=checkbox], [type=radio]") ? control.value : "";
    control.id = encodeURIComponent([within, control.name, value, control.getAttribute("formaction")]);
  }
}

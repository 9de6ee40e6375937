// Making part of the page match a fresh copy. Elements that stay are changed in place, so focus,
// selected text and whatever was typed or ticked all survive.

// These belong to the person, not to the server.
const THEIRS = new Set(["checked", "selected", "open"]);

export function morph(element, fresh) {
  if (element.hasAttribute("data-keep") || element.isEqualNode(fresh)) return;
  copyAttributes(element, fresh);
  if (element.localName !== "textarea") morphChildren(element, fresh);
}

function copyAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    if (!THEIRS.has(name) && !fresh.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!THEIRS.has(name) && element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

function morphChildren(parent, fresh) {
  const unmatched = [...parent.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const position = unmatched.findIndex((old) => isTheSame(old, child));
    return [position < 0 ? null : unmatched.splice(position, 1)[0], child];
  });
  for (const gone of unmatched) gone.remove();

  let next = parent.firstChild;
  for (const [old, child] of pairs) {
    if (old instanceof Element) morph(old, child);
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? child, next);
  }
}

function isTheSame(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return false;
  // Moving an element drops its focus, so the white space between elements is never matched.
  if (!(old instanceof Element)) return old.data === fresh.data && old.data.trim() !== "";
  // A button or a box must never turn into another under someone's finger.
  const names = old.matches("button, input") ? ["name", "value", "formaction"] : [];
  return ["id", ...names].every((name) => old.getAttribute(name) === fresh.getAttribute(name));
}

// The approving button names each value that is not as the asker sent it.

import { entryOf, inWords, isolated } from "./entries.js";

const MOST_NAMED = 3;
const LONGEST_VALUE = 60;

export function nameEditsOnTheButton() {
  for (const type of ["input", "refreshed"]) document.addEventListener(type, showEdits);
  showEdits();
}

function showEdits() {
  const caption = document.getElementById("edits");
  if (!caption) return;
  const edits = new Map(JSON.parse(caption.dataset.earlier));
  for (const group of document.querySelectorAll("[data-start]")) {
    for (const [label, words] of editsIn(group)) edits.set(label, words);
  }
  const named = [...edits].slice(0, MOST_NAMED).flatMap(([label, words], position) => {
    const brief = words.length > LONGEST_VALUE ? `${words.slice(0, LONGEST_VALUE)}…` : words;
    return [position ? "; " : "with ", isolated(label), ": ", isolated(brief)];
  });
  if (edits.size > MOST_NAMED) named.push(`; and ${edits.size - MOST_NAMED} more`);
  caption.replaceChildren(...named);
}

function editsIn(group) {
  const [start, entry] = [JSON.parse(group.dataset.start), entryOf(group)];
  if (tidied(start, group) === tidied(entry, group)) return [];
  const properties = group.querySelector(".json") && changedProperties(start[0], entry[0]);
  return properties?.length ? properties : [[group.dataset.label, inWords(group)]];
}

// This ignores what the browser changes by itself, and what the gateway trims.
function tidied(entry, group) {
  const texts = entry.filter((text) => text.trim()).map((text) => text.replace(/\r\n?/g, "\n"));
  return JSON.stringify(group.matches(".long_text") ? texts : texts.map((text) => text.trim()));
}

function changedProperties(startText, text) {
  try {
    const [before, after] = [readExactly(startText), readExactly(text)];
    return Object.keys({ ...before, ...after })
      .filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]))
      .map((name) => [name, JSON.stringify(after[name]) ?? "nothing"]);
  } catch {
    return null; // so it is named as the text that it is
  }
}

// JavaScript would round a long number, such as an id.
function readExactly(text) {
  return JSON.parse(text, (name, value) => {
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && typeof value === "number") throw new RangeError();
    return value;
  });
}

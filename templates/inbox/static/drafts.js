// What is entered in a form with `data-draft` is kept in this tab until it has been sent.
//
// A draft is divided into parts, and goes back only into the `data-part` element of the same name.
// A part is named for what it was entered over, such as one version of an approval's values.
// Of a secret, a draft holds only that one was entered.

import { FIELDS, inWords, isChoice, isSecret, isolated } from "./entries.js";

const NO_PART = "";

export function keepDrafts(person) {
  const key = () => `draft:${person}:${currentForm().dataset.draft}`;
  const load = () => withStorage((storage) => JSON.parse(storage.getItem(key()))) ?? {};

  function save() {
    const draft = withEntries(load(), currentForm());
    notePost(null);
    const isKept = withStorage((storage) => {
      storage.removeItem(key()); // if the new one does not fit, the old one must not come back
      storage.setItem(key(), JSON.stringify(draft));
      return true;
    });
    document.getElementById("no-drafts").hidden = Boolean(isKept);
  }

  function restore() {
    if (!currentForm()) return;
    const draft = load();
    putBack(draft, currentForm());
    showUnsent(draft);
  }

  // Escalating, cancelling and replying send the note alone. Reassigning and commenting each send
  // only their own part, and nothing else sends a comment.
  function forget(sent) {
    const draft = sent === "answer" ? { comment: load().comment } : load();
    delete draft[sent === "comment" ? "comment" : "reassign"];
    if (sent === "note") delete draft[NO_PART]?.states.note;
    withStorage((storage) => storage.setItem(key(), JSON.stringify(draft)));
  }

  // The page that says "sent" may be left before its script runs. So a post is noted, and a later
  // page knows that it arrived if the request's timeline has gained an act of this person's.
  function notePost(post) {
    withStorage((storage) => storage.setItem(`${key()}:post`, JSON.stringify(post)));
  }

  function saveAndNotePost({ submitter }) {
    save();
    const usual = submitter?.hasAttribute("formaction") ? "note" : "answer";
    const sent = submitter?.dataset.sends ?? usual;
    notePost({ sent, acts: Number(currentForm().dataset.acts) });
  }

  function forgetWhatWasSent({ sent, acts, returned }) {
    if (returned !== undefined) notePost(null); // the post came back, as with an error
    const post = withStorage((storage) => JSON.parse(storage.getItem(`${key()}:post`)));
    if (post && Number(acts) > post.acts) sent ??= post.sent;
    if (sent === undefined) return;
    forget(sent || "answer"); // a form that can send only one thing does not name it
    notePost(null);
  }

  if (currentForm()) forgetWhatWasSent(currentForm().dataset);
  // On a slow connection, a person may begin before this script has loaded.
  const hasBegun = [...(currentForm()?.querySelectorAll(FIELDS) ?? [])].some(differsFromAsDrawn);
  restore();
  if (hasBegun) save();
  document.addEventListener("refreshed", restore);
  const inDraft = ({ target }) => target.closest("form[data-draft]");
  document.addEventListener("input", (event) => inDraft(event) && save());
  document.addEventListener("submit", (event) => inDraft(event) && saveAndNotePost(event));
  // A page from the browser's back-forward cache knows nothing of what was entered or sent since.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  const signOut = document.getElementById("sign-out");
  signOut.addEventListener("submit", () => withStorage((storage) => storage.clear()));
}

function currentForm() {
  return document.querySelector("form[data-draft]");
}

function partOf(field) {
  return field.closest("[data-part]")?.dataset.part ?? NO_PART;
}

function nameOf(field) {
  return isChoice(field) ? `${field.name}=${field.value}` : field.name;
}

function stateOf(field) {
  return isChoice(field) ? "checked" : "value";
}

function differsFromAsDrawn(field) {
  if (isChoice(field)) return field.checked !== field.defaultChecked;
  if (field.localName !== "select") return field.value !== field.defaultValue;
  return field.value !== (field.querySelector("[selected]")?.value ?? "");
}

// Each part holds the `states` of its fields, and in `words` those that the person has changed.
function withEntries(earlier, form) {
  const parts = {};
  for (const field of form.querySelectorAll(FIELDS)) {
    const name = partOf(field);
    const part = (parts[name] ??= { states: {}, words: { ...earlier[name]?.words } });
    if (!isSecret(field)) part.states[nameOf(field)] = field[stateOf(field)];
    const group = field.closest("[data-label]");
    if (group && (field.name in part.words || differsFromAsDrawn(field))) {
      part.words[field.name] = [group.dataset.label, inWords(group)];
    }
  }
  return { ...earlier, ...parts };
}

function putBack(draft, form) {
  for (const field of form.querySelectorAll(FIELDS)) {
    const part = draft[partOf(field)];
    const state = part?.states[nameOf(field)];
    if (state !== undefined && state !== field[stateOf(field)] && !differsFromAsDrawn(field)) {
      field[stateOf(field)] = state;
    }
    if (!part?.words[field.name]) continue;
    field.closest("details")?.setAttribute("open", "");
    if (isSecret(field) && !field.value) document.getElementById(`${field.id}-again`).hidden = false;
  }
}

// A part leaves the page when the request closes, or when someone else edits its values.
function showUnsent(draft) {
  const notice = document.getElementById("unsent");
  if (!notice) return;
  const isGone = (name) => name !== NO_PART && !document.querySelector(`[data-part="${name}"]`);
  const lost = Object.keys(draft).filter(isGone).flatMap((name) => Object.values(draft[name].words));
  const list = document.createElement("ul");
  for (const [label, words] of lost) {
    list.appendChild(document.createElement("li")).append(isolated(label), ": ", isolated(words));
  }
  const shown = notice.querySelector("ul");
  if (!shown.isEqualNode(list)) shown.replaceWith(list);
  notice.hidden = lost.length === 0;
}

// Storage may be full or switched off. The form works all the same.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

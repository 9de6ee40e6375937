// What is typed or ticked in a form with `data-draft` is kept in this tab until it has been sent.
// Only text boxes and choices are kept, so a masked field never is.

const FIELDS = ":is(textarea, select, input:is([type=text], [type=date], [type=checkbox], [type=radio]))[name]:not([data-no-draft] *)";

export function keepDrafts(person) {
  const key = (form) => `${person}:${form.dataset.draft}`;
  const save = (form) => withStorage((storage) => storage.setItem(key(form), JSON.stringify(read(form))));

  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (form.hasAttribute("data-sent")) save(form);
    else withStorage((storage) => restore(form, JSON.parse(storage.getItem(key(form)))));
  }
  document.addEventListener("input", ({ target }) => {
    const form = target.closest("form[data-draft]");
    if (form) save(form);
  });
  const signOut = document.getElementById("sign-out");
  signOut.addEventListener("submit", () => withStorage((storage) => storage.clear()));
}

function nameOf(field) {
  return stateOf(field) === "value" ? field.name : `${field.name}=${field.value}`;
}

function stateOf(field) {
  return field.matches("[type=checkbox], [type=radio]") ? "checked" : "value";
}

function read(form) {
  const fields = [...form.querySelectorAll(FIELDS)];
  return Object.fromEntries(fields.map((field) => [nameOf(field), field[stateOf(field)]]));
}

function restore(form, draft) {
  for (const field of form.querySelectorAll(FIELDS)) {
    if (draft?.[nameOf(field)] !== undefined) field[stateOf(field)] = draft[nameOf(field)];
  }
}

function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // Storage may be full or switched off. The form works all the same.
  }
}

// Small conveniences for forms.

export function improveForms() {
  // Capturing, so that a draft is saved with what these have changed.
  document.addEventListener("input", ({ target }) => followInput(target), { capture: true });
  document.addEventListener("submit", refuseSecondSubmit);
  document.addEventListener("paste", refuseLinesInASecret);
  document.addEventListener("click", followEnter);
  document.addEventListener("refreshed", showSelection);
  document.addEventListener("click", ({ target }) => {
    if (target.id === "select-none") clearSelection(target.form);
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  });
  showSelection();
}

function followInput(field) {
  if (field.id === "select-all") {
    for (const box of rowBoxes()) box.checked = field.checked;
  } else if (field.localName === "textarea" && field.value) {
    const ownWords = document.querySelector(`[data-for="${field.id}"]`);
    if (ownWords) ownWords.checked = true;
  }
  showSelection();
}

function rowBoxes() {
  return [...document.querySelectorAll("input[name=ids]")];
}

function clearSelection(form) {
  for (const box of rowBoxes()) box.checked = false;
  form.elements.note.value = "";
  form.dispatchEvent(new Event("input", { bubbles: true }));
  (document.querySelector("[data-row]") ?? document.getElementById("main")).focus({ preventScroll: true });
}

function showSelection() {
  const boxes = rowBoxes();
  const ticked = boxes.filter((box) => box.checked).length;
  const all = document.getElementById("select-all");
  if (all) {
    all.checked = ticked > 0 && ticked === boxes.length;
    all.indeterminate = ticked > 0 && ticked < boxes.length;
  }
  const count = document.getElementById("selected");
  const words = `${ticked} selected`;
  if (count && count.textContent !== words) count.textContent = words;
}

// Enter in a field presses the form's default button, which submits only a form of one field.
function followEnter(event) {
  if (!event.target.matches("[data-default]")) return;
  event.preventDefault();
  const submit = event.target.form.querySelector("[data-enter]");
  if (submit && document.activeElement.closest("[data-sole]")) event.target.form.requestSubmit(submit);
}

// A masked box would drop the line breaks, and nobody could see that it had.
function refuseLinesInASecret(event) {
  if (event.target.type !== "password") return;
  const hasLines = /[\r\n]/.test(event.clipboardData.getData("text").trim());
  document.getElementById(`${event.target.id}-lines`).hidden = !hasLines;
  if (hasLines) event.preventDefault();
}

// The second half of a double click would be told that it came too late.
let lastPost = -Infinity;

function refuseSecondSubmit(event) {
  if ((event.submitter?.formMethod || event.target.method) !== "post") return;
  if (event.timeStamp - lastPost < 1000) event.preventDefault();
  else lastPost = event.timeStamp;
}

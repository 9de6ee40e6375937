// Small conveniences for forms.

export function improveForms() {
  // Capturing, so that a draft is saved with what these have changed.
  document.addEventListener("input", ({ target }) => followInput(target), { capture: true });
  document.addEventListener("submit", refuseSecondSubmit);
  document.addEventListener("paste", refuseLinesInASecret);
  document.addEventListener("click", followEnter);
  document.addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  });
}

function followInput(field) {
  if (field.localName === "textarea" && field.value) {
    const ownWords = document.querySelector(`[data-for="${field.id}"]`);
    if (ownWords) ownWords.checked = true;
  }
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

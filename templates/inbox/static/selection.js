// Selecting rows of the queue. Beside the ticks, the field `matching` holds the ids that "Select
// all that match" took from the page, most of which are on other pages.

const byId = (id) => document.getElementById(id);
const idsIn = (text) => text.split(" ").filter(Boolean);
const rowBoxes = () => [...document.querySelectorAll("input[name=ids]")];
const onOffer = () => idsIn(byId("select-matching")?.dataset.ids ?? "");

export function followSelection() {
  // Capturing, so that a draft is saved with what this has changed.
  document.addEventListener("input", ({ target }) => followTick(target), { capture: true });
  document.addEventListener("refreshed", catchUp);
  document.addEventListener("click", ({ target }) => {
    if (target.id === "select-matching") selectMatching(target.form);
    if (target.id === "select-none") selectNone(target.form);
  });
  catchUp();
}

function followTick(field) {
  if (field.id === "select-all") {
    for (const box of rowBoxes()) box.checked = field.checked;
    if (!field.checked) keepMatching(() => false);
  } else if (field.name === "ids" && !field.checked) {
    keepMatching((id) => id !== field.value);
  }
  show();
}

function selectMatching(form) {
  byId("matching").value = onOffer().join(" ");
  saveDraft(form);
  byId("select-all").focus({ preventScroll: true }); // the pressed button is now hidden
}

function selectNone(form) {
  for (const box of rowBoxes()) box.checked = false;
  byId("matching").value = form.elements.note.value = "";
  saveDraft(form);
  (document.querySelector("[data-row]") ?? byId("main")).focus({ preventScroll: true });
}

function saveDraft(form) {
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

// What has closed meanwhile leaves the selection, and nothing joins it.
function catchUp() {
  if (!byId("bulk")) return;
  const open = new Set([...onOffer(), ...rowBoxes().map((box) => box.value)]);
  keepMatching((id) => open.has(id));
  show();
}

function keepMatching(stays) {
  const field = byId("matching");
  field.value = idsIn(field.value).filter(stays).join(" ");
}

function show() {
  if (!byId("bulk")) return;
  const boxes = rowBoxes();
  const matching = new Set(idsIn(byId("matching").value));
  for (const box of boxes) box.checked ||= matching.has(box.value);
  const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
  const selected = new Set([...ticked, ...matching]);

  const all = byId("select-all");
  if (all) {
    all.checked = ticked.length > 0 && ticked.length === boxes.length;
    all.indeterminate = ticked.length > 0 && !all.checked;
  }
  const offer = byId("more-pages");
  if (offer) offer.hidden = !all.checked || onOffer().every((id) => selected.has(id));
  byId("approve").disabled = selected.size > ticked.length;
  const words = `${selected.size.toLocaleString("en")} selected`;
  if (byId("selected").textContent !== words) byId("selected").textContent = words;
}

// A count of characters appears under a box as its limit comes near. The box has no `maxlength`,
// which would silently cut off the end of what is pasted.

const NEAR = 0.8;

export function countCharacters() {
  for (const type of ["input", "refreshed"]) document.addEventListener(type, showCounts);
  showCounts();
}

function showCounts() {
  for (const count of document.querySelectorAll("[data-counts]")) {
    const box = document.getElementById(count.dataset.counts);
    const isTrimmed = box.type === "text";
    const [typed, most] = [[...(isTrimmed ? box.value.trim() : box.value)].length, Number(count.dataset.most)];
    const excess = typed > most ? `: ${(typed - most).toLocaleString("en")} too many` : "";
    const words = `${typed.toLocaleString("en")} of ${most.toLocaleString("en")} characters${excess}`;
    const shown = typed && typed >= most * NEAR ? words : "";
    if (count.textContent !== shown) count.textContent = shown;
    count.classList.toggle("over", typed > most);
  }
}

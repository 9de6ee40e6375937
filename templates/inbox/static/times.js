// Times as "5m ago". The exact time stays in the tooltip.

const WORDS = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];

export function keepTimesRelative() {
  makeTimesRelative(document);
  setInterval(() => makeTimesRelative(document), 20_000);
}

export function makeTimesRelative(root) {
  for (const time of root.querySelectorAll("time[data-relative]")) {
    const words = inWords((Date.parse(time.dateTime) - Date.now()) / 1000);
    if (time.textContent !== words) time.textContent = words;
  }
}

function inWords(seconds) {
  for (const [unit, length] of UNITS) {
    if (Math.abs(seconds) >= length) return WORDS.format(Math.round(seconds / length), unit);
  }
  return seconds > 5 ? "within a minute" : "just now";
}

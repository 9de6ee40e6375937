// On a phone most of a page is out of sight, so what a person must not miss is brought into view.

import { FIELDS } from "./entries.js";

export function guideAttention() {
  goToFirstError();
  const seen = new WeakSet(document.querySelectorAll("[data-news]"));
  document.addEventListener("refreshed", () => {
    for (const news of document.querySelectorAll("[data-news]")) {
      if (!seen.has(news)) news.scrollIntoView({ block: "nearest" });
      seen.add(news);
    }
  });
}

// With no script, the message's `autofocus` goes there too, but may leave its label out of sight.
function goToFirstError() {
  const message = document.querySelector(".errors > p");
  if (!message || document.activeElement.matches(FIELDS)) return;
  const asked = message.closest(".field, .question, .item, .typed, .decide") ?? message;
  const field = asked.querySelector("[aria-invalid]") ?? asked.querySelector(FIELDS);
  field?.focus({ preventScroll: true });
  asked.scrollIntoView({ block: "start" });
  message.scrollIntoView({ block: "nearest" });
}

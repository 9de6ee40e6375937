// The inbox's side of a widget from the brain: JSON-RPC over postMessage, with a sandboxed frame.
// The widget only ever proposes. The person confirms in a dialog that it cannot reach.

import "./inbox.js"; // which restores the draft first

const HEIGHT = { least: 80, most: 4000 };
const MOST_CHARACTERS = 100_000;
const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const byId = (id) => document.getElementById(id);
const form = byId("answer");
const dialog = byId("confirm");
const senders = [...dialog.querySelectorAll("[data-action]")];
// A text box, so that the latest proposal is kept through a reload like any other draft.
const kept = form.elements.proposal;
const frame = document.createElement("iframe");

const METHODS = new Map(
  Object.entries({
    "ui/initialize": () => ({
      protocolVersion: "2026-01-26",
      hostInfo: { name: "Sayso" },
      hostCapabilities: {},
      hostContext: {
        theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
        locale: navigator.language,
      },
    }),
    "ui/notifications/initialized": () => {
      const params = { arguments: JSON.parse(byId("stage").dataset.input), proposal: latest() };
      send({ method: "ui/notifications/tool-input", params });
    },
    "ui/notifications/size-changed": ({ height }) => {
      if (Number.isFinite(height)) frame.height = Math.min(Math.max(Math.ceil(height), HEIGHT.least), HEIGHT.most);
    },
    "tools/call": propose,
  }),
);

function propose({ name, arguments: given }) {
  if (name !== "propose") throw new Error('The only tool is "propose".');
  if (dialog.open) throw new Error("The person is looking at the last proposal.");
  const { actionId, data } = given ?? {};
  // Null takes the last proposal back.
  const text = data === null ? "" : JSON.stringify({ actionId, data });
  if (text.length > MOST_CHARACTERS) throw new Error("The proposal is too large.");
  if (text) check(JSON.parse(text));
  kept.value = text;
  kept.dispatchEvent(new Event("input", { bubbles: true }));
  showReadiness();
  return { content: [] };
}

function check(proposal) {
  if (proposal.data?.constructor !== Object) throw new Error("data must be an object.");
  if (!senderOf(proposal)) throw new Error("This page cannot send that actionId.");
}

function latest() {
  return kept.value ? JSON.parse(kept.value) : null;
}

function senderOf({ actionId }) {
  if (actionId === undefined) return senders.find((button) => "own" in button.dataset);
  return senders.find((button) => JSON.parse(button.dataset.action) === actionId);
}

function showReadiness() {
  byId("check").disabled = !kept.value;
  byId("proposed").textContent = kept.value ? "Nothing is sent until you confirm." : "The widget has proposed no answer yet.";
}

// One text is both shown and posted. Its escapes are JSON's own, so it means the same.
function askToConfirm() {
  const proposal = latest();
  const text = JSON.stringify(proposal.data, null, 2).replace(UNSEEN, escapeUnseen);
  byId("shown").textContent = form.elements.data.value = text;
  for (const button of senders) button.hidden = button !== senderOf(proposal);
  dialog.showModal();
}

function escapeUnseen(character) {
  if (character === " " || character === "\n") return character;
  const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  return units.map((unit) => `\\u${unit}`).join("");
}

function receive({ source, data: message }) {
  if (!source || source !== frame.contentWindow || message?.jsonrpc !== "2.0") return;
  forbidNavigation();
  const answer = (fields) => message.id !== undefined && send({ id: message.id, ...fields });
  const method = METHODS.get(message.method);
  if (!method) return answer({ error: { code: -32601, message: "There is no such method." } });
  try {
    answer({ result: method(message.params ?? {}) ?? {} });
  } catch (failure) {
    answer({ error: { code: -32602, message: failure.message } });
  }
}

function send(message) {
  // A sandboxed frame has no origin to name.
  frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

// The page's policy lets the frame load only from the gateway. From here on, and so before the
// widget is told anything, it may not load even that.
const noMoreFrames = Object.assign(document.createElement("meta"), {
  httpEquiv: "Content-Security-Policy",
  content: "frame-src 'none'",
});

function forbidNavigation() {
  if (!noMoreFrames.isConnected) document.head.append(noMoreFrames);
}

function stop() {
  frame.remove();
  dialog.close();
  propose({ name: "propose", arguments: { data: null } });
  byId("stopped").hidden = false;
}

frame.sandbox = "allow-scripts";
frame.title = "Widget";
frame.height = 320;
frame.src = byId("stage").dataset.source;
frame.addEventListener("load", forbidNavigation);
document.addEventListener("securitypolicyviolation", (event) => event.effectiveDirective === "frame-src" && stop());
addEventListener("message", receive);
byId("check").addEventListener("click", askToConfirm);
byId("change").addEventListener("click", () => dialog.close());
byId("stage").append(frame);
showReadiness();

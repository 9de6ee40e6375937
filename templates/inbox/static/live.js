// Keeping the page current: whenever the server sends an event, the page is read again and merged in.

import { merge } from "./merge.js";
import { makeTimesRelative } from "./times.js";

const PAUSE_MS = 250; // between reads, so that a burst of events costs few
const RETRY_MS = 3000;
const POST_MS = 30_000; // a post that takes longer was probably stopped
const NEWS = { "hitl:requested": "New request", "hitl:responded": "Closed" };

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let postedAt = -Infinity;

export function stayLive(pageUrl, eventsUrl) {
  const refresh = coalesced(() => readAgain(pageUrl));
  const url = new URL(eventsUrl, location.href);
  let source = null;
  let hasListened = false;
  let listensWhileHidden = false;

  function listen() {
    source = new EventSource(url);
    source.onopen = () => {
      showConnected(true);
      if (hasListened) refresh(); // a change to the team is not among the events that are replayed
      hasListened = true;
    };
    source.onmessage = (message) => {
      if (message.lastEventId) url.searchParams.set("after", message.lastEventId);
      announce(JSON.parse(message.data));
      refresh();
    };
    source.onerror = async ({ target }) => {
      showConnected(false);
      // The browser retries by itself, unless it was refused: by a proxy, or as signed out.
      if (target.readyState !== EventSource.CLOSED) return;
      source = null;
      await refresh();
      await sleep(RETRY_MS);
      tune();
    };
  }

  // A browser allows six connections to a host, so only one hidden tab keeps its stream.
  function tune() {
    if (document.hidden && !listensWhileHidden) {
      source?.close();
      source = null;
    } else if (!source) {
      listen();
    }
  }

  document.addEventListener("submit", () => (postedAt = performance.now()));
  document.addEventListener("visibilitychange", tune);
  navigator.locks?.request("sayso-live", () => {
    listensWhileHidden = true;
    tune();
    return new Promise(() => {}); // held until the tab goes
  });
  tune();
}

// Runs `read` once more after each call, one at a time, and until it succeeds.
function coalesced(read) {
  let stale = false;
  let reading = false;
  return async () => {
    stale = true;
    if (reading) return;
    reading = true;
    while (stale) {
      stale = false;
      const began = performance.now();
      const succeeded = await read().catch(() => false);
      stale ||= !succeeded;
      // Counting a long history is slow, so the slower a page is, the less often it is read.
      await sleep(succeeded ? PAUSE_MS + 3 * (performance.now() - began) : RETRY_MS);
    }
    reading = false;
  };
}

async function readAgain(pageUrl) {
  const response = await fetch(pageUrl);
  if (response.status >= 500) return false;
  if (response.redirected || !response.ok) {
    // The event may be about our own post. Reloading would drop its reply, which says it was sent.
    if (performance.now() - postedAt < POST_MS) return false;
    location.reload(); // signed out, or the request is gone; drafts are kept
    return true;
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  makeTimesRelative(fresh);
  document.title = fresh.title;
  const focused = document.activeElement;
  const neighbours = rowsAround(focused);
  merge(document.getElementById("main"), fresh.getElementById("main"));
  if (focused !== document.activeElement) {
    const heir = [focused, ...neighbours].find((element) => element.isConnected);
    (heir ?? document.getElementById("main")).focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

// Where the focus goes if its row leaves the list: on to the next, else back.
function rowsAround(element) {
  const links = [...document.querySelectorAll("[data-row]")];
  const position = links.findIndex((link) => link.closest("li").contains(element));
  return position < 0 ? [] : [...links.slice(position + 1), ...links.slice(0, position).reverse()];
}

function announce({ event, title }) {
  if (event in NEWS) document.getElementById("announcer").textContent = `${NEWS[event]}: ${title}`;
}

function showConnected(connected) {
  document.getElementById("connection").textContent = connected ? "" : "Reconnecting…";
}

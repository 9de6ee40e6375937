// Every page works without this script. It adds live updates, drafts and the keyboard.

import { guideAttention } from "./attention.js";
import { offerCalendars } from "./dates.js";
import { keepDrafts } from "./drafts.js";
import { nameEditsOnTheButton } from "./edits.js";
import { improveForms } from "./forms.js";
import { listenToKeys } from "./keys.js";
import { countCharacters } from "./limits.js";
import { stayLive } from "./live.js";
import { followSelection } from "./selection.js";
import { keepTimesRelative } from "./times.js";

const { here, events, person } = document.body.dataset;

// A page may be the answer to a POST. Reloading should read it again, not post again.
if (here) history.replaceState(null, "", here);
if (person) keepDrafts(person);
improveForms();
followSelection();
nameEditsOnTheButton();
offerCalendars();
countCharacters();
keepTimesRelative();
listenToKeys();
if (here) stayLive(here, events);
document.documentElement.classList.add("scripted");
guideAttention(); // last, when the page has its final shape

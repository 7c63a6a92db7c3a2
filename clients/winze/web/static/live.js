// Keeps `#errors` and `#live` current with the model's files. What a person types is outside them.

import { fitDrawing } from "./drawing.js";
import { hasMoved, home } from "./home.js";

const POLL_MS = 1000;

const errors = document.getElementById("errors");
const live = document.getElementById("live");
const status = document.getElementById("status");
let shown = live.innerHTML;

// It polls, because an open stream for each tab would use up the browser's six connections.
export async function followChanges() {
  let revision = document.body.dataset.revision;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    try {
      const response = await fetch(`${home}/revision`);
      if (response.status === 401) {
        if (hasMoved()) return location.reload();
        say("You are no longer signed in. Load this page again to sign in. Your input is kept.");
        continue;
      }
      if (!response.ok) {
        say("The server cannot read its files, so this page may be out of date.");
        continue;
      }
      const now = await response.json();
      const base = document.querySelector("#mapping [name=base]")?.value ?? now.fingerprint;
      say(base === now.fingerprint ? "" : "The model has changed. Your input is kept, and saving will show what changed.");
      if (now.revision !== revision) {
        await refresh();
        revision = now.revision;
      }
    } catch {
      say("The server does not answer, so this page may be out of date.");
    }
  }
}

function say(message) {
  if (status.textContent !== message) status.textContent = message;
  status.hidden = !message;
}

async function refresh() {
  const text = await (await fetch(location.href)).text();
  const page = new DOMParser().parseFromString(text, "text/html");
  const [freshErrors, fresh] = ["errors", "live"].map((id) => page.getElementById(id));
  if (freshErrors.innerHTML !== errors.innerHTML) errors.replaceChildren(...freshErrors.childNodes);
  if (!shown.trim() || fresh.innerHTML === shown) return;
  document.title = page.title;
  shown = fresh.innerHTML;

  const open = new Set([...live.querySelectorAll("details[id][open]")].map((details) => details.id));
  const focusable = () => [...live.querySelectorAll("a, summary, [tabindex]")];
  const focused = focusable().indexOf(document.activeElement);
  for (const details of fresh.querySelectorAll("details")) details.open = open.has(details.id);
  live.replaceChildren(...fresh.childNodes);
  fitDrawing();
  focusable()[focused]?.focus({ preventScroll: true });
}

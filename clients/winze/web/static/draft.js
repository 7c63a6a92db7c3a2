// Keeps the mapping form's input in this tab until it is saved or discarded.

import { home } from "./home.js";
import { newRow } from "./rows.js";

const form = document.getElementById("mapping");
// Each form's input is stored under its address, and this under the one that was sent last.
const SENT = "sent";
const key = location.pathname.slice(home.length) + location.search;

export function keepDraft() {
  if (document.getElementById("done")) return forgetSent();
  if (!form) return;
  sessionStorage.removeItem(SENT);
  // Back to the answer to a post would offer only to post again. This makes it a plain visit.
  history.replaceState(null, "");

  const stored = sessionStorage.getItem(key);
  // A conflict's marks are not stored, so its input keeps the old version and meets them again.
  const version = stored && document.getElementById("conflict") ? versionOf(stored) : [];
  const store = () => storeWith(version);
  if ("returned" in form.dataset) store();
  else if (stored) restore(new URLSearchParams(stored));

  form.addEventListener("input", store);
  form.addEventListener("submit", () => {
    store();
    sessionStorage.setItem(SENT, key);
  });
  for (const control of document.querySelectorAll("[data-discard]")) {
    control.addEventListener("click", () => {
      sessionStorage.removeItem(key);
      if (!control.href) location.reload();
    });
  }
}

/** And takes the news out of the address, so that Back does not tell it again. */
function forgetSent() {
  const address = new URL(location);
  if (address.searchParams.has("saved")) sessionStorage.removeItem(sessionStorage.getItem(SENT));
  for (const name of ["saved", "deleted"]) address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

function versionOf(stored) {
  return [...new URLSearchParams(stored)].filter(([name]) => ["base", "original"].includes(name));
}

function storeWith(version) {
  const values = new URLSearchParams(new FormData(form));
  for (const [name, value] of version) values.set(name, value);
  values.delete("csrf");
  sessionStorage.setItem(key, values);
}

/** With the version that it was typed against, so that saving still finds a conflict. */
function restore(values) {
  for (const fieldset of form.querySelectorAll("fieldset")) {
    const { name } = newRow(fieldset).querySelector("input");
    // A row that is still there keeps its remarks.
    const rows = [...fieldset.querySelectorAll("li")];
    const rowFor = (value) => {
      const at = rows.findIndex((row) => row.querySelector("input").value === value);
      return at < 0 ? newRow(fieldset) : rows.splice(at, 1)[0];
    };
    fieldset.querySelector("ol").replaceChildren(...values.getAll(name).map(rowFor));
  }
  for (const name of new Set(values.keys())) {
    const fields = form.querySelectorAll(`[name=${name}]`);
    values.getAll(name).forEach((value, number) => (fields[number].value = value));
  }
  document.getElementById("restored").hidden = false;
}

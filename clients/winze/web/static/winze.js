import { keepDraft } from "./draft.js";
import { fitDrawing } from "./drawing.js";
import { rememberHome } from "./home.js";
import { followChanges } from "./live.js";
import { editRows } from "./rows.js";
import { suggestSelectors } from "./suggest.js";

rememberHome();
followChanges();
fitDrawing();
editRows();
keepDraft();
suggestSelectors();

document.querySelector("[aria-invalid]")?.focus();

// On a phone the sections are one line, which scrolls.
const section = document.querySelector("nav [aria-current]");
section?.parentElement.scrollTo(section.offsetLeft - innerWidth / 3, 0);

// Back can bring a page as it was left, with the next question typed above this one's answer.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form:not([method])")) form.reset();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search").select();
  }
});

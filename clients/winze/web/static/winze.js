import { fitDrawing } from "./drawing.js";
import { followChanges } from "./live.js";
import { offerPreview } from "./preview.js";
import { editRows } from "./rows.js";
import { suggestSelectors } from "./suggest.js";

const repeatPreview = offerPreview();
followChanges(repeatPreview);
fitDrawing();
editRows();
suggestSelectors();

document.querySelector("[aria-invalid]")?.focus();

// On a phone the sections are one line, which scrolls.
const section = document.querySelector("nav [aria-current]");
section?.parentElement.scrollTo(section.offsetLeft - innerWidth / 3, 0);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search").select();
  }
});

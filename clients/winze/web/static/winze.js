import { followChanges } from "./live.js";
import { offerPreview } from "./preview.js";
import { editRows } from "./rows.js";
import { suggestSelectors } from "./suggest.js";

followChanges(offerPreview());
editRows();
suggestSelectors();

document.querySelector("[aria-invalid]")?.focus();
document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search").select();
  }
});

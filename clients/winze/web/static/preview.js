// The preview panel, which runs only when asked.

import { fetchContent } from "./live.js";

/** Returns a function that repeats the last preview, if there was one. */
export function offerPreview() {
  const form = document.getElementById("preview-form");
  const panel = document.getElementById("preview");
  let address;
  let latest = 0;

  async function run() {
    if (!address) return;
    const turn = ++latest;
    panel.ariaBusy = "true";
    const content = await fetchContent(address).then(
      (found) => [...found.childNodes],
      () => ["The preview could not be fetched."],
    );
    if (turn !== latest) return;
    panel.replaceChildren(...content);
    panel.ariaBusy = "false";
  }

  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    address = `/preview?${new URLSearchParams(new FormData(form))}`;
    await run();
    form.scrollIntoView({ block: "start" });
  });
  return run;
}

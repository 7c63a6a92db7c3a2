// Suggests selectors under the input being typed in. A large model has too many to send at once.

import { home } from "./home.js";

const PAUSE_MS = 120;

export function suggestSelectors() {
  const list = document.createElement("ul");
  Object.assign(list, { id: "suggestions", role: "listbox", ariaLabel: "Suggestions", tabIndex: -1 });
  let input;
  let timer;

  function close() {
    clearTimeout(timer);
    list.remove();
    input?.setAttribute("aria-expanded", "false");
    input?.removeAttribute("aria-activedescendant");
  }

  async function open(asking) {
    const typed = asking.value;
    const query = new URLSearchParams({ q: typed, role: asking.dataset.suggest });
    const found = await fetch(`${home}/suggestions?${query}`).then((r) => r.json()).catch(() => []);
    if (document.activeElement !== asking || asking.value !== typed) return;
    close();
    if (!found.some((selector) => selector !== typed)) return;
    input = asking;
    list.replaceChildren(...found.map(option));
    input.parentElement.append(list);
    Object.assign(input, { role: "combobox", ariaExpanded: "true", ariaAutoComplete: "list" });
    input.setAttribute("aria-controls", list.id);
  }

  function option(selector, number) {
    const item = document.createElement("li");
    return Object.assign(item, { id: `suggestion-${number}`, role: "option", textContent: selector });
  }

  function choose(item) {
    input.value = item.textContent;
    input.form.dispatchEvent(new Event("input"));
    close();
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.dataset.suggest) return;
    clearTimeout(timer);
    timer = setTimeout(open, PAUSE_MS, target);
  });
  document.addEventListener("focusout", close);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // The input keeps the focus.
    if (event.target !== list) choose(event.target);
  });
  document.addEventListener("keydown", (event) => {
    if (!list.isConnected) {
      if (event.key === "ArrowDown" && event.target.dataset.suggest) open(event.target);
      return;
    }
    const active = list.querySelector("[aria-selected=true]");
    const next = {
      ArrowDown: active?.nextElementSibling ?? list.firstElementChild,
      ArrowUp: active?.previousElementSibling ?? list.lastElementChild,
    }[event.key];
    if (next) {
      active?.removeAttribute("aria-selected");
      next.ariaSelected = "true";
      next.scrollIntoView({ block: "nearest" });
      input.setAttribute("aria-activedescendant", next.id);
    } else if (event.key === "Enter" && active) {
      choose(active);
    } else if (event.key === "Escape") {
      close();
    } else {
      return;
    }
    event.preventDefault();
  });
}

// Adds, moves and removes the rows of sources and properties.

// A move shifts the neighbour and not the row, which would lose the focus.
const ACTIONS = {
  add(fieldset) {
    const row = newRow(fieldset);
    fieldset.querySelector("ol").append(row);
    row.querySelector("input").focus();
  },
  remove(fieldset, row) {
    row.remove();
    fieldset.querySelector("[data-row=add]").focus();
  },
  up(fieldset, row) {
    if (row.previousElementSibling) row.after(row.previousElementSibling);
  },
  down(fieldset, row) {
    if (row.nextElementSibling) row.before(row.nextElementSibling);
  },
};

export function newRow(fieldset) {
  return fieldset.querySelector("template").content.firstElementChild.cloneNode(true);
}

export function editRows() {
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-row]");
    if (!button) return;
    const { form } = button;
    ACTIONS[button.dataset.row](button.closest("fieldset"), button.closest("li"));
    form.dispatchEvent(new Event("input"));
  });
}

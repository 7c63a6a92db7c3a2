const SMALLEST_SCALE = 0.72;

/** Lets a wide drawing shrink while it stays readable, and scrolls to what was asked about. */
export function fitDrawing() {
  const canvas = document.querySelector(".canvas");
  if (!canvas) return;
  const svg = canvas.querySelector("svg");
  svg.style.minWidth = `${svg.viewBox.baseVal.width * SMALLEST_SCALE}px`;

  const root = [...svg.querySelectorAll("title")].find((t) => t.textContent === canvas.dataset.root);
  if (!root) return;
  const [node, frame] = [root.parentElement, canvas].map((element) => element.getBoundingClientRect());
  canvas.scrollBy(
    node.x + node.width / 2 - (frame.x + frame.width / 2),
    node.y + node.height / 2 - (frame.y + frame.height / 2),
  );
}

const order = new Intl.Collator("en", { numeric: true });

// A number, a text, or null where a cell is empty.
function keyOf(cell) {
  const text = (cell?.dataset.sort ?? cell?.textContent ?? "").trim();
  if (text === "" || text === "-" || text === "none") return null;
  if (!cell.classList.contains("number")) return text;
  return text.startsWith("<") ? Number.MIN_VALUE : parseFloat(text.replace(/[=,]/g, ""));
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.cells) each.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const keyed = Array.from(body.rows, (row) => [keyOf(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? a - b : order.compare(a, b));
  });
  for (const [, row] of keyed) body.append(row);
}

function filter() {
  const [search, task, paradigm] = ["search", "task", "paradigm"].map(
    (id) => document.getElementById(id).value,
  );
  const words = search.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll("tr[data-row]")) {
    const text = `${row.dataset.row} ${row.dataset.paradigm}`.toLowerCase();
    const wanted = paradigm === "" || row.dataset.paradigm === paradigm;
    row.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  for (const section of document.querySelectorAll("section[data-task]")) {
    section.hidden = task !== "" && section.dataset.task !== task;
  }
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest("thead th");
  if (heading?.querySelector("button")) sortBy(heading);
});
for (const name of ["input", "change"]) {
  document.querySelector(".filters").addEventListener(name, filter);
}
// A browser may bring back what was typed before a reload.
addEventListener("pageshow", filter);

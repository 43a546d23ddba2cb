// Filters, sorts and pages the table of assets. Only one page of it is ever in the document, and
// cells are set as text.
"use strict";

const PAGE_ROWS = 50;

/** @type {string[][]} */
const rows = JSON.parse(document.querySelector("#rows")?.textContent ?? "[]");
const assets = rows.map((cells) => ({ cells, text: cells.join("\n").toLowerCase() }));

const section = /** @type {HTMLElement} */ (document.querySelector("#assets"));
const filter = /** @type {HTMLInputElement} */ (section.querySelector("input"));
const position = /** @type {HTMLOutputElement} */ (section.querySelector("output"));
const body = /** @type {HTMLTableSectionElement} */ (section.querySelector("tbody"));
const previous = /** @type {HTMLButtonElement} */ (section.querySelector("#previous"));
const next = /** @type {HTMLButtonElement} */ (section.querySelector("#next"));
const headings = [...section.querySelectorAll("th")];

// Numbers within text compare as numbers, which puts ports and addresses in their natural order.
const collator = new Intl.Collator(undefined, { numeric: true });

let matching = assets;
let first = 0;

/** @param {number} [count] */
function show(count = PAGE_ROWS) {
  const shown = matching.slice(first, first + count);
  body.replaceChildren();
  for (const { cells } of shown) {
    const row = body.insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
  }
  position.value = (position.dataset.template ?? "")
    .replace("{first}", Math.min(first + 1, matching.length).toLocaleString())
    .replace("{last}", (first + shown.length).toLocaleString())
    .replace("{total}", matching.length.toLocaleString());
  previous.disabled = first === 0;
  next.disabled = first + count >= matching.length;
}

function refilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  matching = assets.filter(({ text }) => words.every((word) => text.includes(word)));
  first = 0;
  show();
}

/** @param {number} column */
function sortBy(column) {
  const isAscending = headings[column].ariaSort !== "ascending";
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = isAscending ? "ascending" : "descending";
  const sign = isAscending ? 1 : -1;
  assets.sort((a, b) => sign * collator.compare(a.cells[column], b.cells[column]));
  refilter();
}

/** @param {number} pages */
function turn(pages) {
  first += pages * PAGE_ROWS;
  show();
}

filter.addEventListener("input", refilter);
previous.addEventListener("click", () => turn(-1));
next.addEventListener("click", () => turn(1));
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));

// Paper cannot be paged through, so it gets more rows: about 25 sheets at most.
const PRINTED_ROWS = 1000;
window.addEventListener("beforeprint", () => {
  first = 0;
  show(PRINTED_ROWS);
});
window.addEventListener("afterprint", () => show());

show();

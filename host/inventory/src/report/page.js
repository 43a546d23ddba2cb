// Filters, sorts and pages the table of assets. Only one page of it is ever in the document, and
// cells are set as text. The filter lives in the URL's fragment, so links and Back both work.
"use strict";

const PAGE_ROWS = 50;

// Paper cannot be paged through, so it gets more rows: about 40 sheets at most.
const PRINTED_ROWS = 1000;

// A cell of these lists whole values between commas, and a filter finds only a whole one.
const EXACT_FIELDS = ["ip", "port", "protocol", "check", "severity", "ownership", "country", "status_code", "software"];

// A reader sorts by these in this order, and not by their spelling.
const ORDERS = new Map([
  ["severity", ["high", "medium", "low", ""]],
  ["ownership", ["confirmed", "linked", "candidate"]],
]);

const section = /** @type {HTMLElement} */ (document.querySelector("#assets"));
const filter = /** @type {HTMLInputElement} */ (section.querySelector("input"));
const chosenColumn = /** @type {HTMLSelectElement} */ (section.querySelector("select"));
const position = /** @type {HTMLOutputElement} */ (section.querySelector("output"));
const body = /** @type {HTMLTableSectionElement} */ (section.querySelector("tbody"));
const previous = /** @type {HTMLButtonElement} */ (section.querySelector("#previous"));
const next = /** @type {HTMLButtonElement} */ (section.querySelector("#next"));
const headings = [...section.querySelectorAll("th")];

/** @type {string[]} The shown fields, then those that serve only the filter. */
const fields = JSON.parse(section.dataset.fields ?? "[]");
const shownFields = fields.slice(0, headings.length);

/** @type {[string, string, string][]} */
const translated = JSON.parse(section.dataset.translations ?? "[]");
const translations = new Map(translated.map(([field, value, shown]) => [`${field} ${value}`, shown]));

/** @typedef {{cells: string[], text?: string}} Asset */
/** @type {Asset[]} */
const assets = JSON.parse(document.querySelector("#rows")?.textContent ?? "[]").map(
  (/** @type {string[]} */ cells) => ({ cells }),
);

// Reading an asset

/** @type {(asset: Asset, field: string) => string} */
const cellOf = (asset, field) => asset.cells[fields.indexOf(field)] ?? "";

/** @type {(asset: Asset, field: string) => string[]} */
const itemsOf = (asset, field) => (EXACT_FIELDS.includes(field) ? cellOf(asset, field).split(", ") : [cellOf(asset, field)]);

/** @type {(field: string, item: string) => string} */
const translate = (field, item) => translations.get(`${field} ${item}`) ?? item;

/** @type {(asset: Asset) => string} All that a plain word can find. */
const textOf = (asset) =>
  (asset.text ??= shownFields
    .flatMap((field) => itemsOf(asset, field).flatMap((item) => [item, translate(field, item)]))
    .join("\n")
    .toLowerCase());

/**
 * An address as a number, with IPv4 in the range that IPv6 keeps for it.
 * @param {string} text
 * @returns {bigint | undefined}
 */
function addressOf(text) {
  if (/^(\d{1,3}\.){3}\d{1,3}$/.test(text)) {
    return text.split(".").reduce((number, byte) => (number << 8n) + BigInt(byte), 0xffffn);
  }
  const halves = text.replace(/^\[|\]$/g, "").split("::").map((half) => (half ? half.split(":") : []));
  const written = halves.flat();
  const isWhole = halves.length === 1 ? written.length === 8 : halves.length === 2 && written.length < 8;
  if (!isWhole || !written.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  const groups = [...halves[0], ...Array(8 - written.length).fill("0"), ...(halves[1] ?? [])];
  return groups.reduce((number, group) => (number << 16n) + BigInt(`0x${group}`), 0n);
}

// Filtering

/** @typedef {(asset: Asset) => boolean} Test */

/**
 * The test for an address or a block, if the text is one.
 * @param {string} text
 * @returns {Test | undefined}
 */
function blockTest(text) {
  const [, start, length] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const first = addressOf(start ?? "");
  const bits = start?.includes(":") ? 128 : 32;
  if (first === undefined || Number(length) > bits) return undefined;
  const hostBits = BigInt(bits - Number(length ?? bits));
  return (asset) =>
    [...itemsOf(asset, "ip"), cellOf(asset, "name")].some((item) => {
      const address = addressOf(item);
      return address !== undefined && address >> hostBits === first >> hostBits;
    });
}

/**
 * The test for `name:port`, `*.domain:port`, `address:port` or `address:*`, if the text is one.
 * @param {string} text
 * @returns {Test | undefined}
 */
function serviceTest(text) {
  const [, name, port] = /^(?:https?:\/\/)?(\[.+\]|[^:]+):(\d{1,5}|\*)$/.exec(text) ?? [];
  if (!name) return undefined;
  /** @type {Test} */
  const isNamed = (asset) =>
    name.startsWith("*.") ? cellOf(asset, "name").endsWith(name.slice(1)) : cellOf(asset, "name") === name;
  const isThere = blockTest(name) ?? isNamed;
  return (asset) => (port === "*" || cellOf(asset, "port") === port) && isThere(asset);
}

/** @type {(field: string, value: string) => Test} */
function columnTest(field, value) {
  const placeTest = ["ip", "host"].includes(field) ? (blockTest(value) ?? serviceTest(value)) : undefined;
  if (placeTest) return placeTest;
  /** @type {(text: string) => boolean} A product's whole name finds each of its versions. */
  const fits = (text) => {
    if (field === "software" && filterNamesProduct(value)) return text === value || withoutVersion(text) === value;
    return EXACT_FIELDS.includes(field) && field !== "software" ? text === value : text.includes(value);
  };
  return (asset) =>
    itemsOf(asset, field).some((item) => fits(item.toLowerCase()) || fits(translate(field, item).toLowerCase()));
}

/** @type {(software: string) => string} */
const withoutVersion = (software) => software.replace(/ \d\S*$/, "");

/** @type {Set<string> | undefined} */
let products;

/** @param {string} value */
function filterNamesProduct(value) {
  products ??= new Set(
    assets.flatMap((asset) => itemsOf(asset, "software").flatMap((item) => [item.toLowerCase(), withoutVersion(item.toLowerCase())])),
  );
  return products.has(value);
}

/** @type {(word: string) => Test} */
function wordTest(word) {
  if (/^\d{1,5}$/.test(word)) return columnTest("port", word);
  return blockTest(word) ?? serviceTest(word) ?? ((asset) => textOf(asset).includes(word));
}

/** @type {(name: string) => string | undefined} A field, by its own name or by its heading. */
const fieldNamed = (name) =>
  fields.find((field, place) => field === name || headings[place]?.textContent?.toLowerCase().replaceAll(" ", "") === name);

/** @returns {Test[]} One for each word, quoted text or `column=value` that is typed. */
function typedTests() {
  const terms = filter.value.toLowerCase().matchAll(/(?:([^\s"=!]+)(!?=))?(?:"([^"]*)"?|(\S+))/g);
  return [...terms].map(([whole, name, operator, quoted, word]) => {
    const field = name ? fieldNamed(name) : chosenColumn.value;
    if (!field) return wordTest(name ? whole : (quoted ?? word));
    const test = columnTest(field, quoted ?? word);
    return operator === "!=" ? (asset) => !test(asset) : test;
  });
}

// Sorting

// Numbers within text compare as numbers, so host2 comes before host10.
const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {(asset: Asset, field: string) => [bigint, string]} What sorts first by number, then by text. */
function sortKey(asset, field) {
  const text = field === "host" ? cellOf(asset, "name") : cellOf(asset, field);
  const order = ORDERS.get(field);
  if (order) return [BigInt(order.indexOf(text)), ""];
  const address = ["host", "ip"].includes(field) ? addressOf(text.split(", ")[0]) : undefined;
  return address === undefined ? [-1n, text] : [address, ""];
}

/** @type {(field: string, sign: number) => void} */
function sortAssets(field, sign) {
  const keys = new Map(assets.map((asset) => [asset, sortKey(asset, field)]));
  assets.sort((a, b) => {
    const [[number, text], [otherNumber, otherText]] = [a, b].map((asset) => keys.get(asset) ?? [0n, ""]);
    return sign * (Number(number > otherNumber) - Number(number < otherNumber) || collator.compare(text, otherText));
  });
}

/** @param {number} column */
function sortBy(column) {
  const isAscending = headings[column].ariaSort !== "ascending";
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = isAscending ? "ascending" : "descending";
  sortAssets(fields[column], isAscending ? 1 : -1);
  refilter();
}

// Showing

let matching = assets;
let first = 0;

/** @type {(cell: HTMLElement, asset: Asset, field: string) => void} */
function fill(cell, asset, field) {
  cell.dataset.field = field;
  if (field === "severity") cell.className = ORDERS.get(field)?.includes(cellOf(asset, field)) ? cellOf(asset, field) : "";
  if (field === "host") {
    // A name may wrap, best after a dot, but an address and a port may not.
    const host = cellOf(asset, field);
    const isAddress = addressOf(cellOf(asset, "name")) !== undefined;
    const unbroken = isAddress ? host : (/:\d+$/.exec(host)?.[0] ?? "");
    const rest = Object.assign(document.createElement("span"), { textContent: unbroken });
    const labels = host.slice(0, host.length - unbroken.length).split(/(?<=\.)/);
    cell.append(...labels.flatMap((label) => [document.createElement("wbr"), label]), rest);
    return;
  }
  itemsOf(asset, field).forEach((item, place) => {
    // An address leads to its names.
    const link = { href: `#${new URLSearchParams({ filter: item })}`, textContent: item };
    const isLink = field === "ip" && item !== "";
    cell.append(place > 0 ? ", " : "", isLink ? Object.assign(document.createElement("a"), link) : translate(field, item));
  });
}

/** @param {number} [count] */
function show(count = PAGE_ROWS) {
  const shown = matching.slice(first, first + count);
  body.replaceChildren();
  for (const asset of shown) {
    const row = body.insertRow();
    for (const field of shownFields) fill(row.insertCell(), asset, field);
  }
  position.value = (position.dataset.template ?? "")
    .replace("{first}", Math.min(first + 1, matching.length).toLocaleString())
    .replace("{last}", (first + shown.length).toLocaleString())
    .replace("{total}", matching.length.toLocaleString());
  previous.disabled = first === 0;
  next.disabled = first + count >= matching.length;
}

function refilter() {
  const tests = typedTests();
  matching = assets.filter((asset) => tests.every((test) => test(asset)));
  first = 0;
  show();
}

/** @param {number} pages */
function turn(pages) {
  first += pages * PAGE_ROWS;
  show();
}

// The fragment

/** Takes the filter from the fragment. One that names a section leaves the filter as it is. */
function readFragment() {
  const state = new URLSearchParams(location.hash.slice(1));
  if (state.has("filter") || location.hash === "") {
    filter.value = state.get("filter") ?? "";
    chosenColumn.value = state.get("column") ?? "";
  }
  refilter();
}

function writeFragment() {
  const state = new URLSearchParams({ filter: filter.value });
  if (chosenColumn.value) state.set("column", chosenColumn.value);
  history.replaceState(null, "", `#${state}`);
  refilter();
}

filter.addEventListener("input", writeFragment);
chosenColumn.addEventListener("change", writeFragment);
window.addEventListener("hashchange", readFragment);
window.addEventListener("pageshow", readFragment);
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest('a[href^="#filter="]') : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
  // The browser must note where the reader was before the page scrolls, for Back to return there.
  event.preventDefault();
  history.pushState(null, "", link.hash);
  readFragment();
  section.scrollIntoView();
});
previous.addEventListener("click", () => turn(-1));
next.addEventListener("click", () => turn(1));
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
window.addEventListener("beforeprint", () => {
  first = 0;
  show(PRINTED_ROWS);
});
window.addEventListener("afterprint", () => show());

// The gravest come first, so that they are on the first page and among those printed.
sortAssets("host", 1);
sortAssets("severity", 1);
readFragment();
if (filter.value) section.scrollIntoView();

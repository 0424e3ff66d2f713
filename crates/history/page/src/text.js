// Elements, numbers, dates and links. Names reach the document only as text nodes.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {(value: number) => string} Format */
/** @typedef {{label: string, format: Format, up: string, down: string}} MetricText */

/** @type {Record<string, MetricText>} */
const METRICS = {
  cpu: { label: "CPU time", format: seconds, up: "Slower", down: "Faster" },
  wall: { label: "Wall time", format: seconds, up: "Slower", down: "Faster" },
  eval_wall: { label: "Timed window", format: seconds, up: "Slower", down: "Faster" },
  eval_cpu: { label: "CPU in the window", format: seconds, up: "Slower", down: "Faster" },
  compile: { label: "Compile time", format: seconds, up: "Slower", down: "Faster" },
  peak_rss: { label: "Peak memory", format: bytes, up: "Larger", down: "Smaller" },
  binary_size: { label: "Binary size", format: bytes, up: "Larger", down: "Smaller" },
  energy: { label: "Energy", format: (joules) => scaled(joules * 1e3, 1000, [" mJ", " J", " kJ"]), up: "More", down: "Less" },
  instructions: { label: "Instructions", format: (number) => scaled(number, 1000, ["", " k", " M", " G", " T"]), up: "More", down: "Fewer" },
};

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * Spells out control characters, and those that reorder the text around them.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (hidden) =>
    hidden === "\n" ? "\\n" : `\\u{${hidden.charCodeAt(0).toString(16)}}`);
}

/**
 * Three significant digits.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  const decimals = unit === 0 && Number.isInteger(value) ? 0 : Number(value < 99.95) + Number(value < 9.995);
  return value.toFixed(decimals) + units[unit];
}

/** @param {number} value */
function seconds(value) {
  return value === 0 ? "0 s" : scaled(value * 1e9, 1000, [" ns", " µs", " ms", " s"]);
}

/** @param {number} value */
function bytes(value) {
  return scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
}

/** @param {number} value */
function count(value) {
  return COUNT_FORMAT.format(value);
}

/**
 * @param {number} number
 * @param {string} noun
 */
function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} ratio */
function percent(ratio) {
  if (!Number.isFinite(ratio)) return "up from 0";
  if (ratio >= 2) return `${ratio.toFixed(1)}×`;
  const size = (Math.abs(ratio - 1) * 100).toFixed(1);
  return `${size === "0.0" ? "±" : ratio > 1 ? "+" : "−"}${size}%`;
}

/** @param {Step} step */
function tone({ ratio, is_of_machine }) {
  return is_of_machine ? "faint" : ratio > 1 ? "worse" : "better";
}

/** @param {number} time */
function day(time) {
  return DAY_FORMAT.format(time);
}

/** @param {number} time */
function clock(time) {
  return new Date(time).toISOString().slice(-13, -8);
}

/** @param {number} time */
function moment(time) {
  return `${day(time)}, ${clock(time)} UTC`;
}

/** @param {Item} item */
function fullName(item) {
  return `${item.suite}/${item.program} ${flavour(item)}`;
}

/** @param {Item} item */
function flavour(item) {
  return item.variant === null ? item.backend : `${item.backend} [${item.variant}]`;
}

/** @param {?string | undefined} commit */
function hashOf(commit) {
  return commit?.match(/^([0-9a-f]{4,64})(-dirty)?$/)?.[1];
}

/** @param {?string | undefined} commit */
function commitAddress(commit) {
  const hash = hashOf(commit);
  return overview.repository && hash ? `${overview.repository}/commit/${hash}` : null;
}

/** @param {string} commit */
function shortCommit(commit) {
  return commit.replace(/^([0-9a-f]{8})[0-9a-f]+/, "$1");
}

/**
 * @param {string} text
 * @param {?string} address
 */
function commitText(text, address) {
  return address ? Object.assign(element("a", "commit", text), { href: address }) : element("span", "commit", text);
}

/** @param {?string | undefined} commit */
function commitLink(commit) {
  return commit ? commitText(shortCommit(commit), commitAddress(commit)) : null;
}

/**
 * The commits in which something happened.
 * @param {{from: ?string, to: ?string}} span
 */
function rangeLink({ from, to }) {
  if (!from || !to) return commitLink(to);
  if (from === to) return element("span", "", "with no new commit, at ", commitLink(to));
  const [base, head] = [hashOf(from), hashOf(to)];
  const address = overview.repository && base && head ? `${overview.repository}/compare/${base}...${head}` : null;
  return commitText(`${shortCommit(from)}..${shortCommit(to)}`, address);
}

/**
 * The first few of a list, and a button that shows the rest.
 * @template Entry
 * @param {Entry[]} entries
 * @param {number} few
 * @param {(entry: Entry) => HTMLElement} show
 */
function firstFew(entries, few, show) {
  if (entries.length <= few + 1) return entries.map(show);
  const more = element("button", "more", `${count(entries.length - few)} more`);
  more.onclick = () => {
    const rest = entries.slice(few).map(show);
    more.replaceWith(...rest);
    (rest[0].querySelector("a") ?? rest[0]).focus({ preventScroll: true });
  };
  return [...entries.slice(0, few).map(show), more];
}

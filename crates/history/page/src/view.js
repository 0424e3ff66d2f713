// What the reader has chosen to see. It lives in the address, so that a link shows the same.

/** @typedef {{metric: string, range: string, filter: string, mode: string, item: string, theme: string}} View */

/** @type {Record<string, number>} */
const RANGE_DAYS = { "30d": 30, "90d": 90, "1y": 365, all: Infinity };

/** @type {View} */
const DEFAULT_VIEW = { metric: measuredMetrics[0] ?? "cpu", range: "90d", filter: "", mode: "charts", item: "", theme: "" };

let view = viewInAddress();

/** @returns {View} */
function viewInAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: keyof View, allowed: string[]) => string} */
  const oneOf = (name, allowed) => allowed.find((value) => value === parameters.get(name)) ?? DEFAULT_VIEW[name];
  return {
    metric: oneOf("metric", measuredMetrics),
    range: oneOf("range", Object.keys(RANGE_DAYS)),
    filter: parameters.get("filter") ?? "",
    mode: oneOf("mode", ["table"]),
    item: oneOf("item", overview.items.map((item) => item.id)),
    theme: oneOf("theme", ["light", "dark"]),
  };
}

/** @param {Partial<View>} change */
function addressOf(change) {
  const entries = Object.entries({ ...view, ...change });
  const chosen = entries.filter(([name, value]) => value !== DEFAULT_VIEW[/** @type {keyof View} */ (name)]);
  return `#${new URLSearchParams(chosen)}`;
}

/**
 * Adds no entry to the browser's history: only links do.
 * @param {Partial<View>} change
 */
function changeView(change) {
  history.replaceState(null, "", addressOf(change));
  view = { ...view, ...change };
  render();
}

/**
 * @param {Partial<View>} change
 * @param {string} className
 * @param {Child[]} children
 */
function viewLink(change, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: addressOf(change) });
}

/**
 * A link to one item's large chart.
 * @param {Item} item
 * @param {string} className
 * @param {Child[]} children
 */
function itemLink(item, className, ...children) {
  return viewLink({ item: item.id, mode: "charts" }, className, ...children);
}

function rangeStart() {
  return Math.max(firstTime, lastTime - RANGE_DAYS[view.range] * DAY);
}

/**
 * Whether the name holds every word of the filter.
 * @param {string} name
 */
function passesFilter(name) {
  return view.filter.toLowerCase().split(/\s+/).every((word) => name.toLowerCase().includes(word));
}

function chosenItems() {
  if (view.item) return overview.items.filter((item) => item.id === view.item);
  const start = rangeStart();
  return overview.items.filter((item) => item.time >= start && passesFilter(fullName(item)));
}

function chosenPasses() {
  const isChosen = !view.item && passesFilter("regression suite tests");
  return isChosen && (overview.passes.at(-1)?.time ?? -Infinity) >= rangeStart() ? overview.passes : [];
}

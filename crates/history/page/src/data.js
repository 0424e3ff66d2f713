// What `history` hands to the page: an overview inside it, and each item's series in a script of its own.

/**
 * @typedef {{at: number, time: number, age: number, from: ?string, to: ?string}} Span
 * @typedef {{ratio: number, span: Span, cause: ?string, is_of_machine: boolean}} Step
 * @typedef {{at: number, points: number, ratio: number}} Unconfirmed
 * @typedef {{value: ?number, previous: ?number, runs_back: number, steps: Step[], unconfirmed: ?Unconfirmed}} Reading
 * @typedef {"ok" | "fail" | "timeout" | "excluded"} Status
 *
 * @typedef {object} Item
 * @property {string} id
 * @property {string} hash
 * @property {string} suite
 * @property {string} program
 * @property {string} backend
 * @property {?string} variant
 * @property {string[]} machines
 * @property {number} first_time
 * @property {number} time
 * @property {?string} commit
 * @property {Status} status
 * @property {?string} error
 * @property {?Span} failing
 * @property {Record<string, Reading | undefined>} readings
 * @property {{span: Span, what: string}[]} changes
 *
 * @typedef {{time: number, commit: string, passed: number, failed: number, in_scope: number}} PassCount
 * @typedef {{title: ?string, repository: ?string, metrics: string[], lasting: number, items: Item[], passes: PassCount[]}} Overview
 *
 * @typedef {object} Point
 * @property {number} time
 * @property {string} [commit]
 * @property {string} [label]
 * @property {Status} status
 * @property {string} [error]
 * @property {number} setup
 * @property {number} counters
 * @property {(?number)[]} values
 * @property {(?[number, number])[]} spreads In thousandths of the value.
 *
 * @typedef {{machine: string, size: ?string, tools: string[]}} Setup
 * @typedef {{setups: Setup[], counters: Record<string, ?number>[], points: Point[]}} Points
 * @typedef {{groups: number[][], marks: Record<number, string | undefined>}} Notes
 * @typedef {Points & Notes} Series
 */

/** @type {Overview} */
const overview = JSON.parse(byId("overview").textContent ?? "");

const DAY = 86_400_000;
/** The ranges end here and not today, so that an old history is not an empty page. */
const lastTime = [...overview.items, ...overview.passes].reduce((last, { time }) => Math.max(last, time), -Infinity);
const firstTime = overview.items.reduce((first, item) => Math.min(first, item.first_time), overview.passes[0]?.time ?? Infinity);
const measuredMetrics = overview.metrics.filter((metric) => overview.items.some((item) => item.readings[metric]));
const machines = [...new Set(overview.items.flatMap((item) => item.machines))].sort();

/** @type {Map<string, Promise<Series>>} */
const requestedSeries = new Map();
/** @type {Map<string, Series>} */
const arrivedSeries = new Map();

/**
 * By a script element, since a double-clicked file may not `fetch`.
 * @param {Item} item
 * @returns {Promise<Series>}
 */
function loadSeries(item) {
  const request = requestedSeries.get(item.id) ?? new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `series/${item.id}.js?${item.hash}`;
    script.onload = script.onerror = () => {
      const series = arrivedSeries.get(item.id);
      if (series) return resolve(series);
      requestedSeries.delete(item.id);
      reject(new Error(`Cannot load series/${item.id}.js, which belongs beside this page.`));
    };
    document.head.append(script);
  });
  requestedSeries.set(item.id, request);
  return request;
}

/**
 * The scripts in `series/` call this.
 * @param {string} id
 * @param {Points} points
 * @param {Notes} notes
 */
function addSeries(id, points, notes) {
  arrivedSeries.set(id, { ...points, ...notes });
}

/** @param {Status} status */
function isFailure(status) {
  return status === "fail" || status === "timeout";
}

/**
 * The last run over the one that it can be compared with.
 * @param {Reading | undefined} reading
 */
function lastRatio(reading) {
  if (reading?.value == null || reading.previous === null) return null;
  return reading.value === reading.previous ? 1 : reading.value / reading.previous;
}

// Draws runs over time as SVG.

/**
 * @typedef {object} Dot
 * @property {number} index Of its point in the series.
 * @property {number} time
 * @property {?number} value
 * @property {?[number, number]} spread
 * @property {number} line A line joins only the dots that can be compared.
 * @property {number} colour
 * @property {boolean} failed
 * @property {boolean} hollow
 * @property {string} [commit]
 *
 * @typedef {Dot & {value: number}} Measured
 *
 * @typedef {object} Plot
 * @property {Dot[]} dots
 * @property {Step[]} steps
 * @property {boolean} isExact The values have no noise, so none is smoothed or left off the scale.
 * @property {Format} format
 * @property {(dot: Dot) => Child[]} describe
 *
 * @typedef {{low: number, high: number, left: number, right: number, top: number, bottom: number,
 *   x: (time: number) => number, y: (value: number) => number}} Scale
 */

const MARGIN = { left: 58, right: 10, top: 18, bottom: 22 };
/** A flat series gets at least this much room each way, so that its noise looks small. */
const LEAST_REACH = { noisy: 0.05, exact: 0.015 };
const COLOURS = 6;
/** Between ticks of the time axis. Longer steps are whole months. */
const TICK_STEPS = [1, 2, 5, 10, 30, 60, 180, 360, 720, 1440, 2880, 7200, 10_080, 20_160].map((minutes) => minutes * 60_000);

/**
 * @param {HTMLElement} frame
 * @param {Plot} plot
 */
function drawChart(frame, plot) {
  const { clientWidth: width, clientHeight: height } = frame;
  const measured = /** @type {Measured[]} */ (plot.dots.filter((dot) => dot.value !== null));
  const lines = groupBy(measured, (dot) => dot.line);
  const scale = scaleFor(lines, plot.isExact, width, height);
  const spacing = (scale.right - scale.left) / Math.max(plot.dots.length, 1);
  const svg = shape("svg", { width, height, "aria-hidden": "true" },
    ...(measured.length ? valueAxis(scale, plot.format) : []),
    ...timeAxis(scale),
    ...stepMarks(plot.steps, scale),
    ...lines.map((dots) => lineOf(dots, plot.isExact, scale, spacing)),
    ...plot.dots.flatMap((dot) => markOf(dot, scale)));
  frame.replaceChildren(svg);
  followReader(frame, svg, plot, scale);
}

/**
 * @template Entry, Key
 * @param {Entry[]} entries
 * @param {(entry: Entry) => Key} keyOf
 */
function groupBy(entries, keyOf) {
  /** @type {Map<Key, Entry[]>} */
  const groups = new Map();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (!groups.get(key)?.push(entry)) groups.set(key, [entry]);
  }
  return [...groups.values()];
}

/**
 * @param {Measured[]} dots
 * @param {number} window
 */
function runningMedians(dots, window) {
  const size = dots.length < 2 * window ? 1 : window;
  return dots.map((_, index) => {
    const start = Math.max(0, Math.min(index - (size >> 1), dots.length - size));
    return dots.slice(start, start + size).map((dot) => dot.value).sort((a, b) => a - b)[size >> 1];
  });
}

/**
 * Fits the levels and the last run. Old spikes go off the scale, or they would flatten all else.
 * @param {Measured[][]} lines
 * @param {boolean} isExact
 * @param {number} width
 * @param {number} height
 * @returns {Scale}
 */
function scaleFor(lines, isExact, width, height) {
  let [low, high] = [Infinity, -Infinity];
  for (const dots of lines) {
    runningMedians(dots, isExact ? 1 : 7).forEach((level, index) => {
      const { value } = dots[index];
      const isShown = index === dots.length - 1 || Math.abs(value - level) <= 0.25 * level;
      low = Math.min(low, level, isShown ? value : level);
      high = Math.max(high, level, isShown ? value : level);
    });
  }
  const middle = lines.length ? (low + high) / 2 : 0;
  const reach = Math.max((high - low) * 0.6, middle * LEAST_REACH[isExact ? "exact" : "noisy"]) || 1;
  [low, high] = [Math.max(0, middle - reach), middle + reach];
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const start = rangeStart();
  /** @type {(share: number, from: number, to: number) => number} */
  const between = (share, from, to) => Math.round((from + Math.max(0, Math.min(1, share)) * (to - from)) * 10) / 10;
  return {
    low, high, left, right, top, bottom,
    x: (time) => between(lastTime > start ? (time - start) / (lastTime - start) : 0.5, left + 4, right),
    y: (value) => between((value - low) / (high - low), bottom, top),
  };
}

/**
 * @param {Scale} scale
 * @param {Format} format
 */
function valueAxis({ low, high, left, right, top, bottom, y }, format) {
  const unit = format === bytes ? 1024 ** Math.floor(Math.log2(Math.max(high, 1)) / 10) : 1;
  const rough = (high - low) / unit / Math.max(4.5, (bottom - top) / 45);
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = unit * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const step = format === count ? Math.max(1, round) : round;
  const ticks = [];
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    const value = tick * step;
    ticks.push(shape("path", { class: "grid", d: `M${left} ${Math.round(y(value)) + 0.5}H${right}` }),
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)));
  }
  return ticks;
}

/** @param {Scale} scale */
function timeAxis({ left, right, bottom, x }) {
  return timeTicks(Math.max(2, Math.floor((right - left) / 75))).map(([time, label]) =>
    shape("text", { x: Math.min(x(time), right + MARGIN.right - label.length * 3.2), y: bottom + 16, "text-anchor": "middle" }, label));
}

/**
 * Round moments of the range, and their labels.
 * @param {number} most
 * @returns {[number, string][]}
 */
function timeTicks(most) {
  const start = rangeStart();
  const gap = (lastTime - start) / most;
  if (gap < 10_000) return [[lastTime, moment(lastTime)]];
  const step = TICK_STEPS.find((step) => step >= gap);
  /** @type {[number, string][]} */
  const ticks = [];
  if (step) {
    for (let time = Math.ceil(start / step) * step; time <= lastTime; time += step) {
      ticks.push([time, time % DAY ? clock(time) : day(time).replace(/ \d+$/, "")]);
    }
    return ticks;
  }
  const months = [1, 2, 3, 4, 6].find((months) => months * 31 * DAY >= gap) ?? 12 * Math.ceil(gap / (366 * DAY));
  const year = new Date(start).getUTCFullYear();
  for (let month = 0; Date.UTC(year, month) <= lastTime; month += months) {
    const time = Date.UTC(year, month);
    if (time >= start) ticks.push([time, day(time).split(" ")[month % 12 ? 1 : 2]]);
  }
  return ticks;
}

/**
 * Where labels would collide, the newer step keeps its own.
 * @param {Step[]} steps
 * @param {Scale} scale
 */
function stepMarks(steps, { x, top, bottom, right }) {
  let freeUpTo = Infinity;
  return [...steps].reverse().map((step) => {
    const { ratio, span } = step;
    const mark = shape("g", { class: `step ${tone(step)}` }, shape("path", { d: `M${x(span.time)} ${top - 3}V${bottom}` }));
    const middle = Math.min(x(span.time), right - 14);
    if (middle <= freeUpTo) {
      mark.append(shape("text", { x: middle, y: top - 7, "text-anchor": "middle" }, percent(ratio)));
      freeUpTo = middle - 48;
    }
    return mark;
  });
}

/**
 * Where the dots crowd, the line follows their running median.
 * @param {Measured[]} dots
 * @param {boolean} isExact
 * @param {Scale} scale
 * @param {number} spacing Pixels for each run.
 */
function lineOf(dots, isExact, { x, y, low, high, top, bottom }, spacing) {
  const isCrowded = spacing < 7;
  const levels = runningMedians(dots, isExact || !isCrowded ? 1 : spacing < 1 ? 21 : 7);
  const paths = { spread: "", line: "", dots: "", beyond: "" };
  dots.forEach(({ time, value, spread }, index) => {
    const across = x(time);
    paths.line += `${index ? "L" : "M"}${across} ${y(levels[index])}`;
    if (value > high) paths.beyond += `M${across} ${top - 2}l2.5 4h-5z`;
    else if (value < low) paths.beyond += `M${across} ${bottom + 2}l2.5 -4h-5z`;
    else {
      paths.dots += `M${across} ${y(value)}h0`;
      if (spread) paths.spread += `M${across} ${y(spread[0])}V${y(spread[1])}`;
    }
  });
  const last = dots[dots.length - 1];
  return shape("g", { class: `colour-${dots[0].colour % COLOURS}${isCrowded ? " crowded" : ""}` },
    shape("path", { class: "spread", d: paths.spread, "stroke-width": Math.max(0.5, Math.min(spacing * 0.8, 6)) }),
    shape("path", { class: "dots", d: paths.dots, "stroke-width": Math.max(1.2, Math.min(spacing * 0.6 + 0.8, 4.5)) }),
    shape("path", { class: "line", d: paths.line }),
    shape("path", { class: "beyond", d: paths.beyond }),
    shape("circle", { class: "last", cx: x(last.time), cy: y(last.value), r: 2.75 }));
}

/**
 * @param {Dot} dot
 * @param {Scale} scale
 */
function markOf(dot, scale) {
  if (!dot.failed && !dot.hollow) return [];
  const [x, y] = placeOf(dot, scale);
  if (dot.failed) return [shape("path", { class: "cross", d: `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7` })];
  return [shape("circle", { class: `hollow colour-${dot.colour % COLOURS}`, cx: x, cy: y, r: 3.75 })];
}

/**
 * A run with no value sits on the floor.
 * @param {Dot} dot
 * @param {Scale} scale
 */
function placeOf(dot, { x, y, bottom }) {
  return [x(dot.time), dot.value === null ? bottom - 3 : y(dot.value)];
}

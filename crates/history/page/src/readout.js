// The box that tells of one run, for the pointer and for the keyboard.

const readout = byId("readout");

/** @type {?{frame: HTMLElement, cursor: Element, index: number, isPinned: boolean}} */
let selection = null;

/**
 * Hovering shows a run. A click, a tap or the keyboard pins it, so that its links can be reached.
 * @param {HTMLElement} frame
 * @param {Element} svg
 * @param {Plot} plot
 * @param {Scale} scale
 */
function followReader(frame, svg, plot, scale) {
  if (plot.dots.length === 0) return;
  /** @type {(index: number, isPinned: boolean) => void} */
  const select = (index, isPinned) => {
    hideReadout();
    const [x, y] = placeOf(plot.dots[index], scale);
    const cursor = svg.appendChild(shape("g", { class: "cursor" },
      shape("path", { d: `M${x} ${scale.top}V${scale.bottom}` }), shape("circle", { cx: x, cy: y, r: 5.5 })));
    selection = { frame, cursor, index, isPinned };
    readout.replaceChildren(element("div", "", ...plot.describe(plot.dots[index])));
    readout.className = isPinned ? "pinned" : "";
    readout.hidden = false;
    placeReadout(frame, x);
  };
  /** @param {MouseEvent} event */
  const nearest = (event) => nearestDot(plot.dots, scale, event.clientX - frame.getBoundingClientRect().left);
  frame.onpointermove = (event) => {
    if (!selection?.isPinned && event.pointerType !== "touch") select(nearest(event), false);
  };
  frame.onpointerleave = () => {
    if (!selection?.isPinned) hideReadout();
  };
  frame.onclick = (event) => select(nearest(event), true);
  frame.onfocus = () => {
    if (frame.matches(":focus-visible")) select(plot.dots.length - 1, true);
  };
  frame.onblur = (event) => {
    if (event.relatedTarget instanceof Node && !readout.contains(event.relatedTarget)) hideReadout();
  };
  frame.onkeydown = (event) => {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    const current = selection?.frame === frame ? selection.index : plot.dots.length - 1;
    const address = commitAddress(plot.dots[current].commit);
    if (event.key === "Enter" && address) window.open(address, "_blank", "noopener");
    const next = afterKey(event.key, current, plot);
    if (next === undefined) return;
    event.preventDefault();
    select(next, true);
  };
  if (document.activeElement === frame) frame.dispatchEvent(new FocusEvent("focus"));
}

function hideReadout() {
  selection?.cursor.remove();
  selection = null;
  readout.hidden = true;
}

/**
 * @param {Dot[]} dots
 * @param {Scale} scale
 * @param {number} x
 */
function nearestDot(dots, scale, x) {
  const distances = dots.map((dot) => Math.abs(scale.x(dot.time) - x));
  return distances.reduce((best, distance, index) => distance <= distances[best] ? index : best, 0);
}

/**
 * The dot that a key moves to.
 * @param {string} key
 * @param {number} current
 * @param {Plot} plot
 * @returns {number | undefined}
 */
function afterKey(key, current, { dots, steps }) {
  const last = dots.length - 1;
  const events = dots.flatMap((dot, index) =>
    dot.failed || dot.hollow || steps.some((step) => step.span.at === dot.index) ? [index] : []);
  return {
    ArrowLeft: Math.max(0, current - 1),
    ArrowRight: Math.min(last, current + 1),
    Home: 0,
    End: last,
    PageUp: events.findLast((index) => index < current) ?? current,
    PageDown: events.find((index) => index > current) ?? current,
  }[key];
}

/**
 * Below the chart, or above it where there is no room, so that it hides none of it.
 * @param {HTMLElement} frame
 * @param {number} x
 */
function placeReadout(frame, x) {
  const box = frame.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = readout;
  const left = Math.max(8, Math.min(box.left + x - width / 2, document.documentElement.clientWidth - width - 8));
  const isAbove = box.bottom + height + 8 > innerHeight && box.top > height + 8;
  readout.style.left = `${left + scrollX}px`;
  readout.style.top = `${(isAbove ? box.top - height - 4 : box.bottom + 4) + scrollY}px`;
}

/**
 * @param {Item} item
 * @param {Series} series
 * @param {Dot} dot
 * @returns {Child[]}
 */
function describeRun(item, series, dot) {
  const { format, label } = METRICS[view.metric];
  const point = series.points[dot.index];
  const setup = series.setups[point.setup];
  const step = item.readings[view.metric]?.steps.find(({ span }) => span.at === dot.index);
  const mark = series.marks[dot.index];
  const headline = dot.value !== null ? format(dot.value) : point.status === "ok" ? `${label}: not measured` : statusText(point.status);
  return [
    element("p", "headline", element("strong", dot.failed ? "worse" : "", headline),
      dot.spread && element("span", "faint", `${format(dot.spread[0])} to ${format(dot.spread[1])}`)),
    element("p", "", commitLink(point.commit), element("span", "faint", ` ${moment(point.time)}`)),
    point.error && element("p", "error", ...point.error.split("\n").map((line) => element("span", "", line))),
    step && element("p", "", element("strong", tone(step), `Lasting step, ${percent(step.ratio)} `), step.is_of_machine ? "with the same binary" : rangeLink(step.span)),
    mark && element("p", "notice", `The program or compiler changed: ${mark}`),
    element("dl", "", ...countsOf(series, dot.index).flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)])),
    element("p", "faint small", [setup.machine, ...setup.tools, setup.size && `size: ${setup.size}`, point.label].filter(Boolean).join(" · ")),
  ];
}

/**
 * A run's counters and instructions. A counter that has just changed shows its old value too.
 * @param {Series} series
 * @param {number} index
 */
function countsOf(series, index) {
  const point = series.points[index];
  const before = series.marks[index] ? series.points.slice(0, index).findLast(({ status }) => status === "ok") : undefined;
  const old = new Map(Object.entries(before ? series.counters[before.counters] : {}));
  const rows = Object.entries(series.counters[point.counters]).map(([name, value]) => {
    const was = old.get(name) ?? value;
    return [name, value === null ? "varies" : was === null || was === value ? count(value) : `${count(was)} → ${count(value)}`];
  });
  const instructions = point.values[overview.metrics.indexOf("instructions")];
  return instructions === null ? rows : [...rows, ["instructions", count(instructions)]];
}

/** @param {Status} status */
function statusText(status) {
  return { ok: "not measured", fail: "failed", timeout: "timed out", excluded: "excluded" }[status];
}

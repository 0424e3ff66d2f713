// A figure for each suite, with a panel for each item. A chart is drawn when it nears the screen.

/** @type {WeakMap<Element, () => Promise<Plot>>} */
const plotMakers = new WeakMap();

const nearScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) fillPanel(target);
  }
}, { rootMargin: "250px" });

/** @param {Element} panel */
async function fillPanel(panel) {
  nearScreen.unobserve(panel);
  const frame = /** @type {HTMLElement} */ (panel.lastElementChild);
  try {
    const plot = await plotMakers.get(panel)?.();
    if (plot && panel.isConnected) drawChart(frame, plot);
  } catch (error) {
    frame.replaceChildren(element("p", "empty", error instanceof Error ? error.message : String(error)));
  }
}

/** @param {Item[]} items */
function suiteFigures(items) {
  return groupBy(items, (item) => item.suite).map((members) => {
    const shown = members.filter((item) => item.readings[view.metric] || item.status !== "ok");
    const caption = element("figcaption", "", element("h2", "", members[0].suite),
      !view.item && element("span", "faint", shown.length < members.length
        ? `${METRICS[view.metric].label} was measured for ${shown.length} of ${plural(members.length, "item")}`
        : plural(members.length, "item")));
    const grid = element("div", view.item ? "panels single" : "panels");
    for (const item of shown) grid.append(itemPanel(item));
    return element("figure", "", caption, grid);
  });
}

/** @param {Item} item */
function itemPanel(item) {
  const { format, label } = METRICS[view.metric];
  const reading = item.readings[view.metric];
  const ratio = lastRatio(reading);
  const name = itemLink(item, "name", element("strong", "", item.program), " ", element("span", "faint", flavour(item)));
  name.title = visible(fullName(item));
  const value = reading?.value == null
    ? element("span", isFailure(item.status) ? "value worse" : "value faint", statusText(item.status))
    : element("span", "value", format(reading.value));
  const isOld = lastTime - item.time > 3 * DAY;
  const aside = isOld ? `on ${day(item.time)}` : ratio !== null && percent(ratio);
  const heading = element("h3", "", name, value, aside && element("span", reading?.unconfirmed ? "delta odd" : "delta", aside));
  return panel(heading, `${label} of ${fullName(item)}`, async () => itemPlot(item, await loadSeries(item)));
}

/**
 * @param {HTMLElement} heading
 * @param {string} label
 * @param {() => Promise<Plot>} makePlot
 */
function panel(heading, label, makePlot) {
  const frame = element("div", "chart");
  frame.tabIndex = 0;
  frame.setAttribute("role", "application");
  frame.setAttribute("aria-label", `${visible(label)}. Arrow keys move between runs.`);
  const made = element("article", "panel", heading, frame);
  plotMakers.set(made, makePlot);
  nearScreen.observe(made);
  return made;
}

/**
 * @param {Item} item
 * @param {Series} series
 * @returns {Plot}
 */
function itemPlot(item, series) {
  const metric = overview.metrics.indexOf(view.metric);
  const start = rangeStart();
  const colours = series.setups.map((setup) => machines.indexOf(setup.machine));
  const dots = series.points.flatMap((point, index) => {
    if (point.time < start) return [];
    const [value, spread] = [point.values[metric], point.spreads[metric]];
    /** @type {Dot} */
    const dot = {
      index, value, time: point.time, commit: point.commit,
      spread: value === null || spread === null ? null : [value * spread[0] / 1000, value * spread[1] / 1000],
      line: series.groups[metric][point.setup],
      colour: colours[point.setup],
      failed: isFailure(point.status),
      hollow: index in series.marks,
    };
    return [dot];
  });
  const steps = item.readings[view.metric]?.steps.filter(({ span }) => span.time >= start) ?? [];
  const isExact = view.metric === "instructions" || view.metric === "binary_size";
  return { dots, steps, isExact, format: METRICS[view.metric].format, describe: (dot) => describeRun(item, series, dot) };
}

/** @param {PassCount[]} passes */
function passesFigure(passes) {
  const last = passes[passes.length - 1];
  const start = rangeStart();
  const dots = passes.map(({ time, commit, passed }, index) =>
    ({ index, time, commit, value: passed, spread: null, line: 0, colour: 0, failed: false, hollow: false }));
  /** @param {Dot} dot */
  const describe = ({ index }) => {
    const { time, commit, passed, failed, in_scope } = passes[index];
    return [
      element("p", "headline", element("strong", "", `${count(passed)} pass`), element("span", "faint", `of ${count(in_scope)}; ${count(failed)} fail`)),
      element("p", "", commitLink(commit), element("span", "faint", ` ${moment(time)}`)),
    ];
  };
  const heading = element("h3", "", element("strong", "name", "Tests that pass"),
    element("span", "value", count(last.passed)), element("span", "delta", `of ${count(last.in_scope)}`));
  const plot = { dots: dots.filter((dot) => dot.time >= start), steps: [], isExact: true, format: count, describe };
  const figure = element("figure", "", element("figcaption", "", element("h2", "", "Regression suite")),
    panel(heading, "Regression tests that pass", async () => plot));
  figure.id = "passes";
  return figure;
}

/** Says which colour is which machine, if there are several. */
function machineKey() {
  if (machines.length < 2) return null;
  const entries = machines.map((machine, index) => element("span", `machine colour-${index % COLOURS}`, machine));
  return element("p", "machines", ...entries);
}

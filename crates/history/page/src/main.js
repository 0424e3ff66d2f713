// Wires up the controls, and draws the view.

const metricChoice = /** @type {HTMLSelectElement} */ (byId("metric"));
const filterBox = /** @type {HTMLInputElement} */ (byId("filter"));

start();

function start() {
  if (overview.title) document.title = byId("title").textContent = visible(overview.title);
  byId("theme").onclick = () => {
    const isDark = view.theme ? view.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    changeView({ theme: isDark ? "light" : "dark" });
  };
  const isEmpty = lastTime === -Infinity;
  byId("controls").hidden = byId("key").hidden = isEmpty;
  if (!isEmpty) byId("subtitle").append(subtitle());
  listenToControls();
  listenToWindow();
  render();
}

function subtitle() {
  const last = [...overview.items, ...overview.passes].find(({ time }) => time === lastTime);
  const commit = commitLink(last?.commit);
  return element("span", "", `Last run ${moment(lastTime)}`, commit && " at ", commit, ` · ${plural(overview.items.length, "item")}`,
    machines.length === 1 && ` · ${machines[0]}`);
}

function listenToControls() {
  metricChoice.append(...measuredMetrics.map((metric) => new Option(METRICS[metric].label, metric)));
  metricChoice.hidden = measuredMetrics.length === 0;
  metricChoice.onchange = () => changeView({ metric: metricChoice.value });
  filterBox.oninput = () => changeView({ filter: filterBox.value, item: "" });
  for (const name of ["range", "mode"]) {
    for (const button of byId(name).querySelectorAll("button")) button.onclick = () => changeView({ [name]: button.value });
  }
}

function listenToWindow() {
  /** @type {Map<string, number>} Where each item's view, and the list, was scrolled to. */
  const scrolls = new Map();
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => {
    scrolls.set(view.item, scrollY);
    view = viewInAddress();
    render();
    scrollTo(0, scrolls.get(view.item) ?? 0);
  });
  let width = document.documentElement.clientWidth;
  new ResizeObserver(() => {
    if (width === document.documentElement.clientWidth) return;
    width = document.documentElement.clientWidth;
    hideReadout();
    for (const panel of document.querySelectorAll(".panel")) nearScreen.observe(panel);
  }).observe(document.documentElement);
  addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Element && !target.closest(".chart, #readout")) hideReadout();
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideReadout();
    if (event.key !== "/" || event.target === filterBox) return;
    event.preventDefault();
    filterBox.focus();
  });
}

function render() {
  hideReadout();
  nearScreen.disconnect();
  document.documentElement.dataset.theme = view.theme;
  metricChoice.value = view.metric;
  if (filterBox.value !== view.filter) filterBox.value = view.filter;
  for (const name of /** @type {const} */ (["range", "mode"])) {
    for (const button of byId(name).querySelectorAll("button")) button.setAttribute("aria-pressed", String(button.value === view[name]));
  }
  byId("content").replaceChildren(element("div", "", ...content()));
}

/** @returns {Child[]} */
function content() {
  if (lastTime === -Infinity) {
    return [element("p", "empty", "No runs yet. Add some with ", element("code", "", "cargo xtask history DIR FILE..."))];
  }
  const [items, passes] = [chosenItems(), chosenPasses()];
  if (items.length + passes.length === 0) return [element("p", "empty", "Nothing in this range matches the filter.")];
  const changes = changesSection(items, passes);
  const back = view.item && viewLink({ item: "" }, "back", "← All items");
  if (view.mode === "table") return [back, changes, lastRunTable(items)];
  if (view.item) return [back, ...suiteFigures(items), machineKey(), changes];
  return [changes, passes.length > 0 && passesFigure(passes), machineKey(), ...suiteFigures(items)];
}

// Each item's last run against its previous one.

/** @typedef {{title: string, className: string, cell: (item: Item) => Child[], order?: (item: Item) => number}} Column */

/** @type {Column[]} */
const COLUMNS = [
  { title: "Item", className: "item", cell: (item) => [itemLink(item, "", fullName(item))] },
  {
    title: "Previous", className: "number previous",
    cell: (item) => [valueText(item.readings[view.metric]?.previous)],
    order: (item) => item.readings[view.metric]?.previous ?? -1,
  },
  {
    title: "Last", className: "number",
    cell: (item) => [item.status === "ok"
      ? valueText(item.readings[view.metric]?.value)
      : element("span", isFailure(item.status) ? "worse" : "faint", statusText(item.status))],
    order: (item) => item.readings[view.metric]?.value ?? -1,
  },
  {
    title: "Change", className: "number",
    cell: (item) => {
      const reading = item.readings[view.metric];
      const ratio = lastRatio(reading);
      return [ratio !== null && element("span", reading?.unconfirmed ? "odd" : "", percent(ratio))];
    },
    order: (item) => Math.min(lastRatio(item.readings[view.metric]) ?? -1, Number.MAX_VALUE),
  },
  { title: "Commit", className: "wide", cell: (item) => [commitLink(item.commit)] },
  { title: "Notes", className: "wide faint", cell: (item) => [notesOn(item)] },
];

/** The column that the rows are sorted by, and whether the greatest comes first. */
let sorting = { column: COLUMNS[0], isDescending: false };

/** @param {Item[]} items */
function lastRunTable(items) {
  const { column: { order }, isDescending } = sorting;
  const sorted = order ? [...items].sort((a, b) => order(a) - order(b)) : [...items];
  if (isDescending) sorted.reverse();
  const body = element("tbody");
  for (const item of sorted) {
    body.append(element("tr", "", ...COLUMNS.map(({ className, cell }) => element("td", className, ...cell(item)))));
  }
  const head = element("thead", "", element("tr", "", ...COLUMNS.map(columnHeading)));
  const caption = element("div", "caption", element("h2", "", "Last run against the previous one"), element("span", "faint", METRICS[view.metric].label));
  return element("section", "", caption, element("div", "card", element("table", "", head, body)));
}

/** @param {Column} column */
function columnHeading(column) {
  if (!column.order && column !== COLUMNS[0]) return element("th", column.className, column.title);
  const button = element("button", "", column.title);
  const heading = element("th", column.className, button);
  const isSorted = sorting.column === column;
  if (isSorted) heading.setAttribute("aria-sort", sorting.isDescending ? "descending" : "ascending");
  button.onclick = () => {
    sorting = { column, isDescending: isSorted ? !sorting.isDescending : Boolean(column.order) };
    render();
    /** @type {?HTMLElement} */ (document.querySelector("[aria-sort] button"))?.focus();
  };
  return heading;
}

/** @param {?number | undefined} value */
function valueText(value) {
  return value == null ? "–" : METRICS[view.metric].format(value);
}

/** @param {Item} item */
function notesOn(item) {
  if (item.status !== "ok") return item.error?.split("\n")[0];
  const reading = item.readings[view.metric];
  if (reading?.value == null) return "not measured";
  return [
    item.changes.find(({ span }) => span.age === 1)?.what,
    reading.unconfirmed && "unconfirmed",
    reading.previous === null && "no earlier run to compare with",
    reading.runs_back > 1 && `against the last comparable run, ${reading.runs_back} back`,
  ].filter(Boolean).join("; ");
}

// The changes that matter: failures, lasting steps and changed programs, gathered by commit range.

/**
 * @typedef {object} Change
 * @property {number} rank Lower comes first.
 * @property {string} tag
 * @property {string} tone
 * @property {Span} span
 * @property {Item} item
 * @property {number} size
 * @property {string} amount
 * @property {?string} remark
 */

/**
 * @param {Item[]} items
 * @param {PassCount[]} passes
 */
function changesSection(items, passes) {
  const changes = items.flatMap(changesOf).sort((a, b) => a.rank - b.rank || b.span.time - a.span.time || b.size - a.size);
  const groups = groupBy(changes, ({ tag, span }) => tag === "Machine" ? day(span.time) : JSON.stringify([tag, span.from, span.to, span.to ?? span.time]));
  const rows = [lostPasses(passes), ...firstFew(groups, view.item ? 12 : 4, changeRow), unconfirmedRow(items)].filter((row) => row !== null);
  const quiet = element("p", "calm", "Nothing is failing, and this range has no lasting step or changed program.");
  const caption = element("div", "caption", element("h2", "", "What changed"), ...otherMetrics(items));
  const section = element("section", "", caption, element("div", "card", ...(rows.length ? rows : [quiet])));
  section.id = "changes";
  return section;
}

/**
 * @param {Item} item
 * @returns {Change[]}
 */
function changesOf(item) {
  const { up, down } = METRICS[view.metric];
  const steps = stepsInRange(item, view.metric);
  const start = rangeStart();
  const programChanges = item.changes.filter(({ span }) => span.time >= start && !steps.some((step) => step.span.at === span.at));
  const failure = item.error?.split("\n")[0] ?? statusText(item.status);
  return [
    ...(item.failing ? [{ rank: 0, tag: "Failing", tone: "failing", span: item.failing, item, size: 0, amount: "", remark: failure }] : []),
    ...steps.map((step) => ({
      item, span: step.span, tone: tone(step), size: Math.abs(Math.log(step.ratio)), amount: percent(step.ratio),
      ...(step.is_of_machine
        ? { rank: 3, tag: "Machine", remark: "with the same binary" }
        : { rank: 1, tag: step.ratio > 1 ? up : down, remark: step.cause }),
    })),
    ...programChanges.map(({ span, what }) => ({ rank: 2, tag: "Program", tone: "notice", span, item, size: 0, amount: "", remark: what })),
  ];
}

/**
 * @param {Item} item
 * @param {string} metric
 */
function stepsInRange(item, metric) {
  const start = rangeStart();
  return item.readings[metric]?.steps.filter(({ span }) => span.time >= start) ?? [];
}

/** @param {Change[]} group */
function changeRow(group) {
  const { tag, tone, span } = group[0];
  const entries = firstFew(group, 3, ({ item, amount, remark }) => element("div", "entry",
    itemLink(item, "", fullName(item)), amount && element("strong", tone, amount), remark && element("span", "faint", remark)));
  return taggedRow(element("span", `tag ${tone}`, tag), entries, [tag !== "Machine" && rangeLink(span), element("span", "faint", day(span.time))]);
}

/**
 * @param {HTMLElement} tag
 * @param {HTMLElement[]} entries
 * @param {Child[]} when
 */
function taggedRow(tag, entries, when) {
  return element("div", "change", tag, element("div", "entries", ...entries), element("div", "when", ...when));
}

/** @param {PassCount[]} passes */
function lostPasses(passes) {
  const [before, last] = passes.slice(-2);
  if (!last || last.passed >= before.passed) return null;
  const entry = element("div", "entry", "Regression suite", element("strong", "worse", `${count(before.passed)} → ${count(last.passed)} pass`));
  const when = [rangeLink({ from: before.commit, to: last.commit }), element("span", "faint", day(last.time))];
  return taggedRow(element("span", "tag worse", "Tests"), [entry], when);
}

/**
 * Those that have held for longest come first.
 * @param {Item[]} items
 */
function unconfirmedRow(items) {
  const odd = items.flatMap((item) => {
    const unconfirmed = item.readings[view.metric]?.unconfirmed;
    return unconfirmed ? [{ item, ...unconfirmed }] : [];
  });
  if (odd.length === 0) return null;
  odd.sort((a, b) => b.points - a.points || b.ratio - a.ratio);
  const entries = firstFew(odd, 2, ({ item, ratio, points }) => element("div", "entry",
    itemLink(item, "", fullName(item)), element("span", "faint", `${percent(ratio)} for ${plural(points, "run")}`)));
  return taggedRow(element("span", "tag", "Unconfirmed"), entries, [element("span", "faint", `a step must last ${overview.lasting} runs`)]);
}

/**
 * Links to the steps that the chosen metric does not show.
 * @param {Item[]} items
 */
function otherMetrics(items) {
  /** @type {(item: Item, step: Step) => boolean} */
  const isShown = (item, { span }) => stepsInRange(item, view.metric).some((step) => Math.abs(step.span.at - span.at) < overview.lasting);
  return measuredMetrics.filter((metric) => metric !== view.metric).map((metric) => {
    const steps = items.flatMap((item) => stepsInRange(item, metric).filter((step) => !isShown(item, step))).length;
    return steps > 0 && viewLink({ metric }, "faint", `${METRICS[metric].label}: ${plural(steps, "other step")}`);
  });
}

// The Explore view: selects the charts and tables for the metric, class, size and cost that the address names.
const { element } = memcurve;
const shown = new WeakMap();

/** Sets a select to the address's value, or else to its default. */
function choose(root, state, key) {
  const select = root.querySelector(`[data-choice=${key}]`);
  const options = [...(select?.options ?? [])].filter((one) => !one.disabled);
  const option = options.find((one) => one.value === state.get(key)) ?? options.find((one) => one.defaultSelected) ?? options[0];
  if (option) option.selected = true;
  return option;
}

function show(figure, entry) {
  figure.querySelector("h3").textContent = entry.title;
  figure.querySelector("figcaption p").textContent = entry.meaning;
  const remarks = entry.remarks.map(([place, remark]) => element("li", {}, element("b", {}, `${place}.`), ` ${remark}`));
  figure.querySelector(".remarks").replaceChildren(...remarks);
  figure.querySelector("mc-chart").show(entry);
}

/** The points of a score at one size, each with its system's cost there. */
function joined(frontier, score, cost, at, ranked) {
  const here = (entry) => entry.spec.data.values.filter((point) => point.at === at && point.value !== null && !point.control);
  const spec = structuredClone(frontier.spec);
  spec.data.values = here(score).flatMap((point) =>
    here(cost)
      .filter(({ key, repeat }) => key === point.key && repeat === point.repeat)
      .map(({ value, text }) => ({ ...point, cost: value, costText: text, ranked: ranked.includes(point.key) })),
  );
  spec.encoding.y.title = score.title;
  const title = `${score.title} against ${cost.title}, at ${at}`;
  const meaning = spec.data.values.length ? `Up and to the left is better. ${frontier.caption[0]}` : "No system has both figures at this size.";
  return { ...frontier, spec, title, meaning, caption: [`${title}.`, ...frontier.caption] };
}

/** A row for each system, and a column for each size. */
function fill(table, root, points) {
  const sizes = [...new Set(points.toSorted((a, b) => a.size - b.size).map((point) => point.at))];
  const heading = (title) => element("th", { scope: "col" }, element("button", { type: "button" }, title));
  const cell = (point) => {
    const detail = point?.value == null ? "" : [point.interval, `n = ${point.n.toLocaleString("en")}`].filter(Boolean).join(", ");
    const words = [element("bdi", {}, point?.text ?? "–"), " ", element("small", {}, detail)];
    return element("td", { "data-value": point?.value, class: detail ? null : "quiet" }, ...words);
  };
  const rows = [...Map.groupBy(points, (point) => `${point.key} ${point.repeat}`).values()].map((own) => {
    const name = root.querySelector(`.chooser [data-series=${own[0].key}] .series`).cloneNode(true);
    name.querySelector("bdi").textContent = own[0].name;
    const cells = sizes.map((at) => cell(own.find((point) => point.at === at)));
    return element("tr", { "data-series": own[0].key }, element("th", { scope: "row" }, name), ...cells);
  });
  table.replaceChildren(element("thead", {}, element("tr", {}, ...["System", ...sizes].map(heading))), element("tbody", {}, ...rows));
}

memcurve.watch(async (state) => {
  const root = document.querySelector("[data-view=explore]:not([hidden]) [data-run]:not([hidden]) .explore");
  if (!root) return;
  const [{ charts }, runs] = await Promise.all([memcurve.data("charts"), memcurve.data("explore")]);
  const { metrics, ranked } = runs[root.closest("[data-run]").dataset.run - 1];
  const named = (key) => metrics.find((one) => one.name === choose(root, state, key)?.value);
  const [metric, cost, size] = [named("metric"), named("cost"), choose(root, state, "size")];
  const score = metric.score ? metric : metrics.find((one) => one.score);
  const hasClass = (one, name) => one && Object.hasOwn(one.classes, name);
  const classes = root.querySelector("[data-choice=class]");
  for (const one of classes.options) one.disabled = one.value && !hasClass(metric, one.value) && !hasClass(score, one.value);
  classes.disabled = [...classes.options].every((one) => one.disabled || !one.value);
  const kind = choose(root, state, "class").value;
  const entry = (one) => charts[hasClass(one, kind) ? one.classes[kind] : one.chart];

  const choice = JSON.stringify([metric.name, cost?.name, size?.value, kind]);
  if (shown.get(root) === choice) return;
  shown.set(root, choice);
  const part = (name) => root.querySelector(`[data-part=${name}]`);
  show(part("metric"), entry(metric));
  if (cost) {
    const frontier = charts[cost.frontiers[size.value] ?? Object.values(cost.frontiers)[0]];
    show(part("frontier"), joined(frontier, entry(score), entry(cost), size.text, ranked));
  }
  part("title").textContent = entry(metric).title;
  fill(root.querySelector("[data-table=metric]"), root, entry(metric).spec.data.values.filter((point) => !point.interim));
  for (const ranking of root.querySelectorAll("[data-size]")) ranking.hidden = ranking.dataset.size !== size.value;
  memcurve.sortTables();
  memcurve.chooseSystems();
});

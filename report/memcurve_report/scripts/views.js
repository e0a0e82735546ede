// Shows the view and the run that the address names, as in `#view=explore&run=2`.
const views = [...document.querySelectorAll("[data-view]")];
const runs = document.querySelector("[data-choice=run]");
let before;

/** The markup is the report's own, in which users' text is escaped already. */
async function unpack(view) {
  const markup = await memcurve.data(`view-${view.dataset.view}`);
  if (view.querySelector("[data-run]")) return;
  view.innerHTML = markup;
  memcurve.select({});
}

memcurve.watch((state) => {
  const shown = views.find((view) => view.dataset.view === state.get("view")) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.href = memcurve.address({ view: tab.dataset.tab });
    tab.ariaCurrent = tab.dataset.tab === shown.dataset.view ? "page" : null;
  }
  if (shown.querySelector(":scope > [id^=data-view-]")) unpack(shown);
  const parts = [...shown.querySelectorAll("[data-run]")];
  const run = parts.find((part) => part.dataset.run === state.get("run")) ?? parts[0];
  for (const part of parts) part.hidden = part !== run;
  if (runs) Object.assign(runs, { hidden: !run, value: run?.dataset.run });
  if (before && before !== shown) scrollTo(0, 0);
  before = shown;
});

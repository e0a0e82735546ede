// The Systems view: shows the page of the system that the address names, with that system picked out in its charts.
memcurve.watch(async (state) => {
  const root = document.querySelector("[data-view=systems]:not([hidden]) .systems");
  const pages = [...(root?.querySelectorAll("[data-system]") ?? [])];
  const shown = pages.find((page) => page.dataset.system === state.get("system")) ?? pages[0];
  if (!shown) return;
  const links = root.querySelectorAll("nav a");
  pages.forEach((page, place) => {
    page.hidden = page !== shown;
    links[place].ariaCurrent = page === shown ? "page" : null;
  });
  root.querySelector("select").value = shown.dataset.system;
  const { charts } = await memcurve.data("charts");
  for (const chart of shown.querySelectorAll("mc-chart")) {
    if (chart.entry) continue;
    const entry = structuredClone(charts[chart.dataset.of]);
    entry.spec.params[0].value = [shown.dataset.key];
    chart.show(entry);
  }
});

// Draws each `<mc-chart number=N>` of the gallery when it comes into sight, picks out systems in it, and saves it.
const { element } = memcurve;
const tip = element("div", { class: "tip", role: "tooltip", hidden: "" });
document.body.append(tip);
// `ast` has Vega interpret its expressions, since the page's policy allows no `eval`.
const OPTIONS = { mode: "vega-lite", renderer: "svg", ast: true, actions: false, defaultStyle: false, logLevel: 1 };
const COLUMNS = ["name", "at", "size", "value", "low", "high", "n", "cost"];

function showTip(_, event, item, value) {
  tip.hidden = !value;
  if (!value) return;
  const { name, at, text, interval, n, costText, reported } = item.datum;
  const lines = [interval && `95% interval: ${interval}`, costText && `Cost: ${costText}`, reported && "As the system reports it"];
  tip.replaceChildren(
    element("div", {}, name),
    element("b", {}, text),
    ...[...lines, `${at}, n = ${n.toLocaleString("en")}`].filter(Boolean).map((line) => element("small", {}, line)),
  );
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
}
addEventListener("scroll", () => (tip.hidden = true));

/** The keys that the reader has chosen for it, or null. */
function chosenFor(inside) {
  const chooser = inside.closest(".selectable")?.querySelector(".chooser.used");
  return chooser ? [...chooser.querySelectorAll("[aria-pressed=true]")].map((one) => one.dataset.series) : null;
}

const sight = new IntersectionObserver(
  (changes) => changes.forEach(({ target, isIntersecting }) => (target.inSight = isIntersecting) && target.draw()),
  { rootMargin: "300px" },
);
const widths = new ResizeObserver((changes) => changes.forEach(({ target }) => target.draw()));

customElements.define(
  "mc-chart",
  class extends HTMLElement {
    queue = Promise.resolve();

    connectedCallback() {
      sight.observe(this);
      widths.observe(this);
    }

    disconnectedCallback() {
      sight.unobserve(this);
      widths.unobserve(this);
      this.view?.finalize();
    }

    /** In place of its number's, an entry that a script has selected. */
    show(entry) {
      this.entry = entry;
      this.setAttribute("aria-label", entry.title);
      return this.draw();
    }

    /** Its description, with the reader's choice of systems. */
    async described() {
      if (this.hasAttribute("number")) this.entry ??= (await memcurve.data("charts")).charts[this.getAttribute("number")];
      const [spec, chosen] = [structuredClone(this.entry?.spec), chosenFor(this)];
      if (spec && chosen) spec.params[0].value = chosen;
      return spec;
    }

    draw() {
      const drawing = async () => {
        const [width, spec] = [this.clientWidth, this.inSight && globalThis.vegaEmbed && (await this.described())];
        const look = `${width} ${chosenFor(this)}`;
        if (!spec || !width || (this.drawn?.entry === this.entry && this.drawn.look === look)) return;
        this.drawn = { entry: this.entry, look };
        const height = spec.usermeta?.bars ? spec.height : Number(this.getAttribute("height")) || spec.height;
        const stage = element("div", {});
        const { view } = await vegaEmbed(stage, { ...spec, width, height }, { ...OPTIONS, tooltip: showTip });
        view.addEventListener("pointerover", (_, item) => point(this, item?.tooltip ? item.datum.key : ""));
        this.view?.finalize();
        this.view = view;
        this.replaceChildren(stage);
      };
      return (this.queue = this.queue.then(drawing).catch(reportError));
    }
  },
);

/** Fades all but one series in the charts near an element. */
function point(near, key) {
  const scope = near.closest(".overview, .selectable, .finding, main");
  for (const { view, inSight } of scope?.querySelectorAll("mc-chart") ?? []) {
    const known = view && key in view.signal("names") ? key : "";
    if (view && (inSight || !known) && view.signal("pointed") !== known) view.signal("pointed", known).runAsync();
  }
}

for (const [enter, leave] of [["pointerover", "pointerout"], ["focusin", "focusout"]]) {
  addEventListener(enter, ({ target }) => {
    const holder = target.closest?.("[data-series]");
    if (holder && (enter === "pointerover" || target.matches(":focus-visible"))) point(holder, holder.dataset.series);
  });
  addEventListener(leave, ({ target, relatedTarget }) => {
    const holder = target.closest?.("[data-series], mc-chart");
    if (holder && !holder.contains(relatedTarget)) point(holder, "");
  });
}

// `systems=A,B` in the address: only those are in colour, and only their rows are shown. A name's own commas are escaped.
const inAddress = (button) => button.dataset.name.replace(/[%,]/g, encodeURIComponent);

memcurve.chooseSystems = () => {
  const names = memcurve.state().get("systems")?.split(",") ?? [];
  for (const chooser of document.querySelectorAll(".chooser")) {
    const buttons = [...chooser.querySelectorAll("[data-name]")];
    const used = chooser.classList.toggle("used", buttons.some((one) => names.includes(inAddress(one))));
    for (const one of buttons) one.setAttribute("aria-pressed", used ? names.includes(inAddress(one)) : "usual" in one.dataset);
    chooser.querySelector("[data-reset]").hidden = !used;
    const [scope, keys] = [chooser.closest(".selectable"), chosenFor(chooser)];
    for (const row of scope.querySelectorAll("tr[data-series]")) row.hidden = used && !keys.includes(row.dataset.series);
    for (const chart of scope.querySelectorAll("mc-chart")) chart.draw();
  }
};
memcurve.watch(memcurve.chooseSystems);

addEventListener("click", ({ target }) => {
  const button = target.closest(".chooser button");
  if (!button) return;
  const all = "reset" in button.dataset ? [] : [...button.parentNode.querySelectorAll("[data-name]")];
  const chosen = all.filter((one) => (one.getAttribute("aria-pressed") === "true") !== (one === button));
  memcurve.select({ systems: chosen.map(inAddress).join(",") });
});

async function picture(chart, how) {
  const [spec, { legend, size, ...paper }] = [await chart.described(), (await memcurve.data("charts")).paper];
  const markers = spec.layer.find((layer) => layer.name === "markers")?.encoding;
  if (markers) markers.fill.legend = markers.shape.legend = legend;
  Object.assign(spec, paper, spec.usermeta?.bars ? { width: size.width } : size, { title: chart.entry.title });
  const { view } = await vegaEmbed(element("div", {}), spec, { ...OPTIONS, tooltip: false });
  return how(view).finally(() => view.finalize());
}

const saved = (suffix, write) => async (menu) => {
  const chart = menu.closest("figure").querySelector("mc-chart");
  await chart.described();
  return [`${chart.entry.file}.${suffix}`, await write(chart)];
};

async function png(view) {
  const canvas = await view.toCanvas(3);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

memcurve.formats.chart = {
  SVG: saved("svg", (chart) => picture(chart, (view) => view.toSVG())),
  PNG: saved("png", (chart) => picture(chart, png)),
  CSV: saved("csv", ({ entry: { spec: { data } } }) => {
    const columns = COLUMNS.filter((name) => data.values.some((point) => name in point));
    return memcurve.csv([columns, ...data.values.map((point) => columns.map((name) => point[name]))]);
  }),
  Caption: saved("txt", ({ entry }) => `${entry.caption.join("\n")}\n`),
};

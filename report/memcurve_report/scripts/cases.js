// The Evidence view: lists the cases that the address selects, and shows one. evidence.py makes its data.
const { element } = memcurve;
const PAGE = 60;
const MISSES = ["error", "failed", "partly"];
const MARKS = { error: "!", failed: "✕", partly: "◐", passed: "✓", unscored: "–" };
const beside = matchMedia("(min-width: 56rem)");
const views = new WeakMap();

const number = (count) => count.toLocaleString("en");
const text = (words, attributes = {}) => element("bdi", attributes, words);

function button(attributes, act, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", act);
  return made;
}

function badge(verdict) {
  const [outcome, words] = verdict ?? ["unscored", "not asked"];
  const mark = element("i", { "aria-hidden": "true" }, MARKS[outcome]);
  return element("span", { class: `verdict ${outcome}` }, mark, text(words));
}

/** Replaces an element's children, and keeps the keyboard's place among them. */
function refill(holder, ...children) {
  const key = holder.contains(document.activeElement) && document.activeElement.dataset.key;
  holder.replaceChildren(...children.filter(Boolean));
  if (key) [...holder.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key)?.focus({ preventScroll: true });
}

class View {
  constructor(root, data) {
    Object.assign(this, data, { root, noun: root.dataset.noun });
    this.lanes.forEach((lane, place) => {
      let subject = 0;
      Object.assign(lane, { place, subjects: Int32Array.from(lane.steps, (step) => (subject += step)) });
    });
    this.more = new IntersectionObserver((changes) => changes.at(-1).isIntersecting && this.extend(), { rootMargin: "200px" });
    root.addEventListener("input", ({ target }) => memcurve.select({ [target.dataset.filter]: target.value, ...this.reset(target.dataset.filter) }));
    this.part("list").addEventListener("keydown", (event) => {
      const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
      const next = sibling && event.target.closest("li")?.[sibling]?.firstChild;
      if (!next) return;
      event.preventDefault();
      next.focus();
      if (beside.matches) next.click();
    });
  }

  part = (name) => this.root.querySelector(`[data-part=${name}]`);
  filter = (key) => this.root.querySelector(`[data-filter=${key}]`);
  name = (system) => this.root.querySelector("template").content.children[system].cloneNode(true);
  reset = (key) => (key === "versus" ? { case: "", show: "" } : { case: "" });
  lane = (system, size) => this.lanes.find((one) => one.system === system && one.size === size && one.repeat === this.repeat);
  verdict = (lane, row, basis = this.basis) => (row >= 0 ? this.results[lane.results[row]][1][basis] : null);

  /** Sets a select to the address's value, or else to its default, and gives that option's place. */
  choose(key, wanted) {
    const options = [...this.filter(key).options];
    const option = options.find((one) => one.value === wanted) ?? options.find((one) => one.defaultSelected) ?? options[0];
    option.selected = true;
    return option.index;
  }

  update(state) {
    const choose = (key) => this.choose(key, state.get(key));
    [this.system, this.size, this.repeat, this.group] = [choose("system"), choose("size"), choose("repeat") + 1, choose("class") - 1];
    this.versus = choose("versus") - 1;
    this.own = this.lane(this.system, this.size);
    this.other = this.versus === this.system ? undefined : this.lane(this.versus, this.size);
    this.basis = choose("by");
    // A class may be scored in another way than the rest, as questions without an answer are.
    if (!state.get("by")) this.basis = this.choose("by", this.bases.find((_, basis) => this.counted(basis).length)?.title);
    const words = state.get("words") ?? "";
    if (this.filter("words").value !== words) this.filter("words").value = words;

    const choice = JSON.stringify([this.own?.place, this.other?.place, this.system, this.group, this.basis, words, state.get("show")]);
    if (choice !== this.choice) this.list(words, state.get("show"));
    this.choice = choice;
    const wanted = /^\d+$/.test(state.get("case")) && Number(state.get("case")) < this.titles.length;
    this.subject = wanted ? Number(state.get("case")) : this.own?.subjects[this.rows[0]];
    this.root.classList.toggle("opened", wanted);
    this.markCurrent();
    return this.open();
  }

  /** The rows that the chosen figure rests on. */
  counted(basis) {
    const [rows, { subjects = [], results } = {}] = [[], this.own];
    for (let row = 0; row < subjects.length; row++) {
      const [counts, verdicts] = this.results[results[row]];
      const among = this.group < 0 ? counts === "everywhere" : counts !== "nowhere" && this.groups[subjects[row]] === this.group;
      if (among && verdicts[basis]) rows.push(row);
    }
    return rows;
  }

  /** The ways in which a row can come out, in the list's order, and a function that tells a row's. */
  kinds() {
    const { passed, failed } = this.bases[this.basis];
    const outcome = (row) => this.verdict(this.own, row)[0];
    if (!this.other) return [{ error: "Errors", failed, partly: `Partly ${passed.toLowerCase()}`, passed, unscored: "Not scored" }, outcome];
    this.otherRows = new Int32Array(this.titles.length).fill(-1);
    this.other.subjects.forEach((subject, row) => (this.otherRows[subject] = row));
    const only = (system) => `${passed} only by ${this.filter("system").options[system].text}`;
    const kinds = { theirs: only(this.versus), ours: only(this.system), neither: "By neither", both: "By both", unscored: "Not scored for both" };
    const compared = (row) => {
      const [ours, theirs] = [outcome(row), this.theirs(row)?.[0] ?? "unscored"];
      if (ours === "unscored" || theirs === "unscored") return "unscored";
      return ours === "passed" ? (theirs === "passed" ? "both" : "ours") : theirs === "passed" ? "theirs" : "neither";
    };
    return [kinds, compared];
  }

  theirs = (row) => this.verdict(this.other, this.otherRows[this.own.subjects[row]]);

  list(words, wanted) {
    const terms = words.toLowerCase().split(/\s+/).filter(Boolean);
    if (terms.length) this.lowered ??= this.titles.map((title) => title.toLowerCase());
    const counted = this.counted(this.basis);
    const matching = counted.filter((row) => terms.every((term) => this.lowered[this.own.subjects[row]].includes(term)));
    const [kinds, kindOf] = this.kinds();
    const rows = Object.fromEntries(Object.keys(kinds).map((kind) => [kind, []]));
    for (const row of matching) rows[kindOf(row)].push(row);
    const shown = Object.hasOwn(kinds, wanted) || (wanted === "misses" && !this.other) ? wanted : "";
    this.rows = (shown === "misses" ? MISSES : shown ? [shown] : Object.keys(kinds)).flatMap((kind) => rows[kind]);
    this.tally(kinds, rows, shown, matching.length);

    const apart = this.group < 0 && this.own?.results.some((one) => this.results[one][0] === "in its group");
    const plural = `${this.noun}${counted.length === 1 ? "" : "s"}`;
    const status = this.rows.length === counted.length ? `${number(counted.length)} ${plural}` : `${number(this.rows.length)} of ${number(counted.length)} ${plural}`;
    this.part("status").textContent = !this.own
      ? "This system did not get this far."
      : `${status}.${apart ? " Others count only in their own class." : ""}${this.versus >= 0 && !this.other && this.versus !== this.system ? " The other system did not get this far." : ""}`;
    this.part("list").replaceChildren();
    this.part("list").scrollTop = 0;
    this.extend();
  }

  tally(kinds, rows, shown, total) {
    const chip = (kind, label, count) =>
      button({ "data-key": kind || "all", class: kind, "aria-pressed": kind === shown }, () => memcurve.select({ show: kind, case: "" }), text(label), " ", element("b", {}, number(count)));
    const usual = this.other ? ["theirs", "ours"] : ["failed", "passed"];
    const chips = Object.keys(kinds).filter((kind) => rows[kind].length || kind === shown || usual.includes(kind));
    const misses = this.other ? [] : MISSES.filter((kind) => chips.includes(kind));
    const bar = Object.keys(kinds).filter((kind) => rows[kind].length).map((kind) => {
      const piece = element("span", { class: kind });
      piece.style.flexGrow = rows[kind].length;
      return piece;
    });
    const score = (lane) => {
      const [value, detail] = lane.figures[this.basis][this.group + 1] ?? [];
      const figure = value ? [element("b", {}, value), element("span", { class: "quiet" }, this.bases[this.basis].title)] : [];
      return element("p", { class: "score" }, this.name(lane.system), ...figure, ...(detail ? [element("small", {}, detail)] : []));
    };
    for (const [kind, lane] of this.other ? [["ours", this.own], ["theirs", this.other]] : []) {
      this.root.style.setProperty(`--${kind}`, this.name(lane.system).querySelector("path").getAttribute("fill"));
    }
    refill(
      this.part("tally"),
      element("div", { class: "scores" }, ...[this.own, this.other].filter(Boolean).map(score)),
      element("div", { class: "shares", "aria-hidden": "true" }, ...bar),
      element("div", { class: "chips", role: "group", "aria-label": "Show" },
        chip("", "All", total),
        ...(misses.length > 1 || shown === "misses" ? [chip("misses", "All misses", MISSES.reduce((sum, kind) => sum + rows[kind].length, 0))] : []),
        ...chips.map((kind) => chip(kind, kinds[kind], rows[kind].length))),
    );
  }

  /** Adds the next rows, as the end of the list comes into sight. */
  extend() {
    const list = this.part("list");
    for (const row of this.rows.slice(list.children.length, list.children.length + PAGE)) {
      const subject = this.own.subjects[row];
      const verdicts = [badge(this.verdict(this.own, row)), ...(this.other ? [element("span", {}, "against"), badge(this.theirs(row))] : [])];
      const about = element("span", { class: "tags" }, ...verdicts, text(this.filter("class").options[this.groups[subject] + 1].text, { class: "group" }));
      list.append(element("li", {}, button({ "data-case": subject }, () => this.go(subject), text(this.titles[subject], { class: "title" }), about)));
    }
    this.markCurrent();
    this.more.disconnect();
    if (list.children.length < this.rows.length) this.more.observe(list.lastChild);
  }

  markCurrent() {
    for (const one of this.part("list").querySelectorAll("button")) one.ariaCurrent = Number(one.dataset.case) === this.subject ? "true" : null;
  }

  async go(subject) {
    memcurve.select({ case: `${subject}` });
    await this.opening;
    if (!beside.matches) this.part("case").focus();
  }

  back() {
    const subject = this.subject;
    memcurve.select({ case: "" });
    this.part("list").querySelector(`[data-case="${subject}"]`)?.focus();
  }

  open() {
    const opening = async () => {
      const quotes = await memcurve.data(`quotes-${this.root.dataset.number}`);
      const ids = this.untitled ? `, and gives ${number(this.untitled)} ${this.noun}s by id alone` : "";
      const leftOut = `All ${number(quotes.total)} outcomes are here. To keep the page small, it quotes the texts of ${number(quotes.quoted)}, misses first${ids}.`;
      this.part("left-out").textContent = quotes.quoted < quotes.total || ids ? leftOut : "";
      const [subject, pane] = [this.subject, this.part("case")];
      if (subject === undefined) return refill(pane, element("p", { class: "empty" }, `No ${this.noun} matches.`));
      const shown = [this.own, this.other].filter(Boolean).map((lane) => {
        const row = lane.subjects.indexOf(subject);
        return { lane, row, quoted: quotes.cases[`${lane.place}:${row}`] };
      });
      const name = shown.map(({ quoted }) => quotes.texts[quoted?.[0]]).find((one) => one && one !== this.titles[subject]);
      refill(
        pane,
        button({ class: "plain back" }, () => this.back(), `← All ${this.noun}s`),
        element("p", { class: "eyebrow" }, text(this.filter("class").options[this.groups[subject] + 1].text), ...(name ? [" · ", text(name)] : [])),
        element("h2", {}, text(this.titles[subject])),
        this.growth(subject),
        element("div", { class: `sides of-${shown.length}` }, ...shown.map((one) => this.side(one, quotes))),
      );
      if (pane.dataset.case !== `${subject}`) pane.scrollTop = 0;
      pane.dataset.case = subject;
    };
    return (this.opening = opening());
  }

  /** How every system did on it at every size at which it was asked. */
  growth(subject) {
    const asked = this.lanes.filter((lane) => lane.repeat === this.repeat).map((lane) => ({ lane, row: lane.subjects.indexOf(subject) })).filter(({ row }) => row >= 0);
    if (asked.length < 2) return null;
    const rising = (key) => [...new Set(asked.map(({ lane }) => lane[key]))].sort((a, b) => a - b);
    const [systems, sizes, options] = [rising("system"), rising("size"), (key) => this.filter(key).options];
    const cell = (system, size) => {
      const one = asked.find(({ lane }) => lane.system === system && lane.size === size);
      if (!one) return element("td", { class: "quiet" }, "not asked");
      const choice = { system: options("system")[system].value, size: options("size")[size].value, case: `${subject}`, by: this.basis ? this.bases[this.basis].title : "" };
      // The keyboard skips the other systems, which the System list reaches sooner.
      const tabindex = [this.system, this.versus].includes(system) ? null : -1;
      const attributes = { tabindex, "data-key": `${system}:${size}`, "aria-current": one.lane === this.own ? "true" : null };
      return element("td", {}, button(attributes, () => memcurve.select(choice), badge(this.verdict(one.lane, one.row) ?? ["unscored", "not scored"])));
    };
    const head = element("tr", {}, ...[sizes.length > 1 ? "As the history grows" : "Every system", ...sizes.map((size) => (options("size").length > 1 ? options("size")[size].text : "Verdict"))].map((title) => element("th", { scope: "col" }, title)));
    const rows = systems.map((system) => element("tr", {}, element("th", { scope: "row" }, this.name(system)), ...sizes.map((size) => cell(system, size))));
    const holder = element("div", { class: "growth" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows)));
    const top = rows[Math.max(0, systems.indexOf(this.system) - 2)];
    requestAnimationFrame(() => (holder.scrollTop = top.offsetTop - rows[0].offsetTop));
    return holder;
  }

  /** One system's verdicts and quotations. */
  side({ lane, row, quoted }, { texts, looks }) {
    const verdicts = this.bases.flatMap(({ title }, basis) => {
      const verdict = this.verdict(lane, row, basis);
      return verdict ? [element("span", {}, this.bases.length > 1 ? `${title}: ` : "", badge(verdict))] : [];
    });
    const quote = (words, [label, tone, source, detail]) =>
      element("li", { class: tone || null }, element("b", {}, label),
        element("p", {}, ...(source ? [text(source, { class: "from", "data-from": source }), " "] : []), text(words), ...(detail ? [" ", element("small", {}, text(detail))] : [])));
    const parts = (quoted?.slice(1) ?? []).map(([title, failed, words, look]) =>
      element("section", { class: failed ? "wrong" : null, tabindex: failed ? -1 : null },
        element("h3", {}, texts[title], ...(failed ? [" ", element("mark", {}, "did not pass")] : [])),
        folded(words.map((one, place) => quote(texts[one], looks[look[place]])))));
    // What went wrong comes first, and leads to its step.
    const why = parts.filter((part) => part.matches(".wrong")).flatMap((part) => {
      const goTo = () => {
        part.focus({ preventScroll: true });
        beside.matches ? (this.part("case").scrollTop = part.offsetTop - 16) : part.scrollIntoView();
      };
      return [...part.querySelectorAll(".no:has([data-from=check]) p")].map((check) =>
        element("li", {}, button({ class: "plain" }, goTo, part.firstChild.firstChild.textContent, " ↓"), check.cloneNode(true)));
    });
    const missing = row < 0 ? "This system was not given it at this size." : `Its texts were left out to keep the page small. They are in the run's bundle, in ${this.root.dataset.file}.`;
    const head = element("header", {}, this.name(lane.system), element("span", { class: "tags" }, ...verdicts));
    return element("div", {}, head, why.length ? element("div", { class: "why" }, element("h3", {}, "Checks that did not pass"), folded(why, 4)) : "", ...(quoted ? parts : [element("p", { class: "lead" }, missing)]));
  }
}

/** A long list shows its start and whatever is marked. Nothing changes its place. */
function folded(items, shown = 10) {
  const list = element("ol", {}, ...items);
  const spare = items.slice(shown).filter((item) => !item.className);
  if (spare.length < 4) return list;
  for (const item of spare) item.hidden = true;
  const unfold = () => {
    for (const item of spare) item.hidden = false;
    Object.assign(spare[0], { tabIndex: -1 }).focus({ preventScroll: true });
    more.remove();
  };
  const more = element("li", {}, element("b", {}), button({ class: "plain" }, unfold, `Show ${spare.length} more`));
  spare[0].before(more);
  return list;
}

// A case's number means nothing in another run.
addEventListener("change", ({ target }) => target.dataset.choice === "run" && memcurve.select({ case: "" }));

memcurve.watch(async () => {
  const root = [...document.querySelectorAll(".cases")].find((one) => !one.closest("[hidden]"));
  if (!root) return;
  if (!views.has(root)) {
    const data = await memcurve.data(`cases-${root.dataset.number}`);
    if (!views.has(root)) views.set(root, new View(root, data));
  }
  await views.get(root).update(memcurve.state());
});

// The form that starts a run. It is hidden and never cleared, so nothing typed is lost. The server judges every value.
import { Refusal, askJson, byId, copyOf, count, duration, explain, poll, say, write } from "./live-shared.js";

const FIRST_SUITE = "scaling";
const FIRST_SYSTEMS = ["sqlite-fts", "recent", "null"];
const SIZES = ["stages", "options.agents", "options.events_per_agent"];
const SETTLED_MS = 700;
const PATIENCE_MS = 30_000;

const form = byId("plan");
const input = (name) => form.elements[name];
const field = (name) => form.querySelector(`[data-field="${name}"]`);
const typed = (name) => (field(name).hidden ? "" : input(name).value.trim());
const refusal = (name, detail) => new Refusal({ detail, errors: [{ field: name, detail }] });
const isObject = (value) => value?.constructor === Object;

let suites;
let labIsBusy = false;
let estimating = new AbortController();
let uploads = new WeakMap();

async function fillChoices(signal) {
  const [systems, allSuites, dataSets] = await Promise.all(["systems", "suites", "data-sets"].map((name) => askJson(`/v1/${name}`, { signal })));
  const place = ({ name }) => FIRST_SYSTEMS.includes(name) ? FIRST_SYSTEMS.indexOf(name) : FIRST_SYSTEMS.length;
  for (const system of systems.sort((one, other) => place(one) - place(other))) {
    const needs = [...system.lacks, ...(system.models.includes("chat") ? ["a chat model, under More settings"] : [])];
    const choice = Object.assign(copyOf("choice"), { title: system.summary });
    Object.assign(choice.querySelector("input"), { value: system.name, checked: FIRST_SYSTEMS.includes(system.name), ariaLabel: system.name });
    write(choice.querySelector("b"), system.name);
    write(choice.querySelector("span"), needs.length ? `Needs ${needs.join("; ")}.` : system.summary);
    (needs.length ? byId("unready").lastElementChild : byId("ready")).append(choice);
  }
  write(byId("unready").firstElementChild, `${byId("unready").lastElementChild.children.length} more need a key, a program or a chat model`);
  byId("find").placeholder = `Find among ${systems.length} systems`;
  input("suite").append(...allSuites.map(({ name }) => new Option(name, name, false, name === FIRST_SUITE)));
  for (const { name, summary, downloaded } of dataSets) {
    const option = new Option(downloaded ? name : `${name} (not downloaded)`, name);
    option.dataset.hint = summary;
    input("source").append(option);
  }
  suites = new Map(allSuites.map((suite) => [suite.name, suite]));
}

/** Only the fields that the suite and the workload take. */
function arrange() {
  const { summary, takes } = suites.get(input("suite").value);
  write(field("suite").querySelector(".hint"), summary);
  write(field("source").querySelector(".hint"), input("source").selectedOptions[0].dataset.hint);
  field("source").hidden = !takes.workload;
  field("workload").hidden = field("questions").hidden = typed("source") !== "upload";
  for (const name of [...SIZES, "queries"]) field(name).hidden = !takes[name];
  for (const name of SIZES) input(name).placeholder = takes[name]?.join(", ") || "default";
  if (takes.workload && typed("source") !== "synthetic") input("stages").placeholder = "the whole workload";
}

async function uploaded(name, signal) {
  const [file] = input(name).files;
  if (!file) return undefined;
  if (!uploads.has(file)) {
    const path = `/v1/workloads?${new URLSearchParams({ name: file.name })}`;
    const headers = { "Content-Type": "application/octet-stream" };
    uploads.set(file, await askJson(path, { method: "POST", body: file, headers, signal }).catch((error) => {
      signal?.throwIfAborted();
      // A browser sends no file that has changed since it was chosen.
      throw refusal(name, error instanceof Refusal ? explain(error) : `${file.name} could not be sent. If it has changed, choose it again.`);
    }));
  }
  return uploads.get(file).id;
}

function otherKeys() {
  let keys;
  try {
    keys = JSON.parse(typed("more") || "{}");
  } catch (error) {
    throw refusal("more", `This is no JSON: ${error.message}.`);
  }
  if (!isObject(keys)) throw refusal("more", 'Write an object, such as {"k": 20}.');
  return keys;
}

async function readPlan(signal) {
  const more = otherKeys();
  const systems = [...new FormData(form).getAll("systems"), ...[more.systems ?? []].flat()];
  if (typed("url")) systems.unshift({ name: "mine", url: typed("url") });
  if (!systems.length) throw refusal("systems", "Choose at least one system.");
  const plan = { suite: typed("suite"), options: {} };
  for (const name of SIZES.filter(typed)) {
    (name.startsWith("options.") ? plan.options : plan)[name.split(".").pop()] = typed(name).split(/[\s,]+/).filter(Boolean);
  }
  for (const name of ["queries", "repeats"].filter(typed)) plan[name] = typed(name);
  if (input("no_text").checked) plan.no_text = true;
  if (input("untimed").checked) plan.timed = false;
  if (typed("source") === "upload") {
    if (!input("workload").files.length) throw refusal("workload", "Choose a file of events.");
    Object.assign(plan, { workload: await uploaded("workload", signal), questions: await uploaded("questions", signal) });
  } else if (typed("source")) plan.workload = typed("source");
  const options = isObject(more.options ?? {}) ? { ...plan.options, ...more.options } : more.options;
  return JSON.stringify({ ...plan, ...more, systems, options });
}

/** The field that a plan's key came from, if it is in view. */
function fieldOf(key) {
  const name = key.replace(/\[.*/, "");
  if (typed("url") && key.startsWith("systems[0]")) return field("url");
  const found = [name, name === "workload" && "source"].map((one) => one && field(CSS.escape(one))).find((one) => one && !one.hidden);
  return found || undefined;
}

function showFaults(error, { focus = false } = {}) {
  const faults = !error ? [] : error.errors?.length ? error.errors : [{ field: "body", detail: explain(error) }];
  const beside = new Map();
  const others = [];
  for (const { field: key, detail } of faults) {
    const place = fieldOf(key);
    if (place) beside.set(place, [...(beside.get(place) ?? []), detail]);
    else others.push(key === "body" ? detail : `${key}: ${detail}`);
  }
  for (const place of form.querySelectorAll("[data-field]")) {
    write(place.querySelector(".fault"), [...new Set(beside.get(place))].join("\n"));
    if (place.matches(".field")) place.querySelector("input, select, textarea").ariaInvalid = String(beside.has(place));
  }
  const labels = [...beside.keys()].map((place) => place.querySelector("legend, label").textContent);
  write(byId("plan-fault"), [...others, ...labels.map((label) => `See “${label}”.`)].join("\n"));
  if (beside.has(field("more"))) byId("more").open = true;
  const [first] = beside.keys();
  if (focus && first) {
    first.querySelector("input, select, textarea").focus({ preventScroll: true });
    first.scrollIntoView({ block: "center" });
  }
  // An upload may have gone with a deleted run.
  if (error) uploads = new WeakMap();
}

function showEstimate(total, remark = "", systems = []) {
  write(byId("total"), total);
  byId("total").classList.toggle("known", systems.length > 0);
  say(byId("basis"), remark);
  byId("shares").replaceChildren(...systems.flatMap(({ system, seconds }) => [memcurve.element("dt", {}, system), memcurve.element("dd", {}, duration(seconds))]));
}

async function estimate({ asked }) {
  const left = estimating.signal;
  const signal = asked ? left : AbortSignal.any([left, AbortSignal.timeout(PATIENCE_MS)]);
  showEstimate("Estimating…");
  try {
    const cost = await askJson("/v1/estimates", { method: "POST", body: await readPlan(signal), signal });
    const rates = cost.assumed ? "Some rates are assumed, and can be off tenfold." : "From this lab's earlier runs.";
    const disk = cost.disk_bytes < 1e9 ? `${count(Math.ceil(cost.disk_bytes / 1e6))} MB` : `${(cost.disk_bytes / 1e9).toFixed(1)} GB`;
    showFaults();
    showEstimate(`about ${duration(cost.seconds)}`, [`${disk} of disk. Installs and chat models add time.`, rates, ...cost.notes].join(" "), cost.systems);
  } catch (error) {
    if (left.aborted) return;
    if (signal.aborted) return showEstimate("Not estimated", "This workload takes long to prepare. Press Estimate to wait for it.");
    showEstimate("Not estimated");
    showFaults(error, { focus: asked });
  }
}

function stopEstimating() {
  estimating.abort();
  estimating = new AbortController();
}

/** Estimating takes CPU and sends the files, so it goes unasked only where neither matters. */
function planChanged() {
  stopEstimating();
  if (labIsBusy) return showEstimate("Not estimated", "Another run is going, and this one would wait for it. Estimating takes some of its CPU.");
  if (typed("source") === "upload") return showEstimate("Not estimated", "Press Estimate to send the files and check them.");
  showEstimate("Estimating…");
  const { signal } = estimating;
  setTimeout(() => signal.aborted || estimate({ asked: false }), SETTLED_MS);
}

export function showForm(_, signal) {
  let first = true;
  signal.addEventListener("abort", stopEstimating);
  poll(async () => {
    if (!suites) await fillChoices(signal);
    arrange();
    const wasBusy = labIsBusy;
    labIsBusy = (await askJson("/v1/runs?going=true&limit=1", { signal })).length > 0;
    if (first || (wasBusy && !labIsBusy && !byId("shares").children.length)) planChanged();
    first = false;
    return false;
  }, signal);
}

form.addEventListener("input", ({ target }) => {
  if (target === byId("find")) {
    const word = target.value.trim().toLowerCase();
    for (const choice of form.querySelectorAll(".choice")) choice.hidden = !`${choice.textContent} ${choice.title}`.toLowerCase().includes(word);
    byId("unready").open = Boolean(word && byId("unready").querySelector(".choice:not([hidden])"));
  } else if (suites) {
    arrange();
    planChanged();
  }
});

// Enter in the search box would start the run.
byId("find").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

byId("estimate").addEventListener("click", () => {
  stopEstimating();
  estimate({ asked: true });
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = byId("start");
  if (button.ariaBusy) return;
  stopEstimating();
  if (!byId("shares").children.length) showEstimate("Not estimated");
  Object.assign(button, { ariaBusy: "true", textContent: typed("source") === "upload" ? "Sending…" : "Starting…" });
  try {
    const run = await askJson("/v1/runs", { method: "POST", body: await readPlan() });
    showFaults();
    uploads = new WeakMap();
    if (!byId("new").hidden) location.hash = run.id;
  } catch (error) {
    showFaults(error, { focus: true });
  }
  Object.assign(button, { ariaBusy: null, textContent: "Start run" });
});

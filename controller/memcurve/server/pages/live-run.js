// One run: its state and progress, what can be done with it, and the report's first screen.
import { ticked } from "./live-runs.js";
import { activity, address, ask, askJson, byId, explain, isGoing, poll, runPath, say, showState, spelled, write } from "./live-shared.js";

const NOT_YET = "Results appear here as each size is measured.";
const screen = byId("run");
const control = (name) => screen.querySelector(`[data-do=${name}]`);

function confirmed(title, text, verb, signal) {
  const dialog = byId("confirm");
  write(byId("confirm-title"), title);
  write(byId("confirm-text"), text);
  write(dialog.querySelector("[value=yes]"), verb);
  dialog.returnValue = "";
  dialog.showModal();
  signal.addEventListener("abort", () => dialog.close(""));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

for (const button of byId("confirm").querySelectorAll("button")) {
  button.addEventListener("click", () => byId("confirm").close(button.value));
}

/** Leaves the children alone while they would be the same. */
function list(parent, tag, items) {
  if (parent.listed === (parent.listed = JSON.stringify(items))) return;
  parent.replaceChildren(...items.map(([attributes, text]) => memcurve.element(tag, attributes, text)));
}

function showNotices(run) {
  // The overview has the report's notes, and says how each system ended.
  const untold = (text) => text && !byId("overview").textContent.includes(text);
  const ofCells = run.cells.filter((cell) => cell.note).map((cell) => `${cell.system}: ${cell.note}`).join("\n");
  const reason = run.reason === ofCells && byId("overview").children.length ? "" : run.reason;
  list(byId("notices"), "p", [
    ...(reason ? [[{ class: "notice failure" }, reason]] : []),
    ...[...new Set(run.progress.warnings)].filter((text) => text !== reason && untold(text)).map((text) => [{ class: "notice" }, text]),
  ]);
}

function fill(run) {
  const going = isGoing(run);
  showState(screen.querySelector(".state"), run);
  const offered = {
    report: run.started,
    bundle: run.started && !going,
    compare: run.started && !going,
    resume: run.resumable,
    cancel: run.cancellable,
    delete: !going,
  };
  for (const [name, shown] of Object.entries(offered)) control(name).hidden = !shown;
  byId("going").hidden = !going;
  screen.querySelector("progress").value = run.progress.ratio;
  write(screen.querySelector(".activity"), activity(run) || "Starting");
  const repeated = run.cells.some((cell) => cell.repeat > 1);
  const cells = run.cells.map((cell) => [spelled(cell) + (repeated ? ` #${cell.repeat}` : ""), cell.state]);
  list(byId("cells"), "li", (cells.length ? cells : run.systems.map((name) => [name, "waiting"])).map(([name, state]) => [
    { class: state, "aria-label": `${name}: ${state}` },
    ["done", "waiting", "running"].includes(state) ? name : `${name}: ${state}`,
  ]));
  showNotices(run);
}

function draw(html, id) {
  const overview = byId("overview");
  const opened = [...overview.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  // The report's templates have escaped it, and the page's policy would run no script in it.
  overview.innerHTML = html;
  for (const summary of overview.querySelectorAll("summary")) summary.parentElement.open ||= opened.includes(summary.textContent);
  // The new table takes the order that the reader chose.
  if (memcurve.state().has("sort")) memcurve.select({});
  // Its links lead to the report's other views.
  for (const link of overview.querySelectorAll('a[href^="#"]')) link.setAttribute("href", `${runPath(id)}/report${link.getAttribute("href")}`);
}

function listen(id, signal, refresh) {
  const path = runPath(id);
  const actions = {
    resume: () => ask(`${path}/resume`, { method: "POST" }),
    async cancel() {
      if (!(await confirmed("Cancel this run?", "What it has measured is kept.", "Cancel the run", signal))) return;
      await ask(`${path}/cancel`, { method: "POST" });
    },
    async delete() {
      const text = `Run ${id} goes for good, with its results and the uploads that no other run uses.`;
      if (!(await confirmed("Delete this run?", text, "Delete the run", signal))) return;
      await ask(path, { method: "DELETE" });
      ticked.delete(id);
      if (!signal.aborted) location.replace(address({ view: "runs" }));
    },
  };
  for (const [name, act] of Object.entries(actions)) {
    control(name).addEventListener("click", async () => {
      say(byId("refused"), "");
      await act().catch((error) => signal.aborted || say(byId("refused"), explain(error)));
      refresh();
    }, { signal });
  }
  control("report").href = `${path}/report`;
  control("bundle").href = `${path}/bundle`;
  control("compare").href = address({ view: "compare", b: id });
}

export function showRun(id, signal, reveal) {
  let run;
  let version = "";
  for (const name of ["run", "missing"]) write(byId(name).querySelector(".id"), id);
  // Nothing of the last run may stand under this one's name.
  screen.hidden = true;
  byId("overview").replaceChildren();
  say(byId("refused"), "");

  const redraw = poll(async () => {
    if (!run?.started) return false;
    const reply = await ask(`/parts/${encodeURIComponent(id)}/overview`, { headers: { "If-None-Match": version }, signal });
    if (reply.status !== 304) {
      // Charts need the library as they appear, and no other screen needs it.
      const [html] = await Promise.all([reply.text(), import(`${location.origin}/assets/vega.js`)]);
      signal.throwIfAborted();
      draw(html, id);
      version = reply.headers.get("ETag");
      say(byId("waiting"), html ? "" : NOT_YET);
      showNotices(run);
    }
    return isGoing(run);
  }, signal);

  const refresh = poll(async () => {
    const before = run;
    run = await askJson(runPath(id), { signal }).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
    if (!run || !before) reveal(run ? "run" : "missing");
    if (!run) return false;
    fill(run);
    if (!version) say(byId("waiting"), run.started ? "Drawing…" : isGoing(run) ? NOT_YET : "Nothing was measured.");
    if (run.state !== before?.state || run.started !== before.started) redraw();
    return isGoing(run);
  }, signal);

  listen(id, signal, refresh);
}

// The list of runs, a page at a time.
import { activity, address, ask, byId, copyOf, count, isGoing, poll, showState, write } from "./live-shared.js";

const PER_PAGE = 20;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
// Kept across pages, so that an old run can be compared with a new one.
export const ticked = new Map();

function showTicked() {
  const button = byId("compare-ticked");
  button.hidden = !ticked.size;
  button.disabled = ticked.size !== 2;
  write(button, ticked.size === 2 ? "Compare the two" : `Tick two to compare (${ticked.size} ticked)`);
}

function newRow(run) {
  const row = copyOf("run-row");
  row.dataset.run = run.id;
  row.querySelector("a").href = `#${encodeURIComponent(run.id)}`;
  write(row.querySelector(".id"), run.id);
  Object.assign(row.querySelector("time"), { dateTime: run.submitted, textContent: WHEN.format(new Date(run.submitted)) });
  const box = Object.assign(row.querySelector("input"), { ariaLabel: `Compare ${run.id}` });
  box.addEventListener("change", () => {
    if (box.checked) ticked.set(run.id, new Date(run.submitted));
    else ticked.delete(run.id);
    showTicked();
  });
  return row;
}

function remark(run) {
  const stopped = run.cells.filter((cell) => cell.state === "stopped").length;
  const warnings = run.progress.warnings.length;
  const marks = [stopped && `${stopped} stopped at a limit`, warnings && `${warnings} warning${warnings > 1 ? "s" : ""}`];
  return activity(run) || run.reason || marks.filter(Boolean).join(", ");
}

function fill(row, run) {
  write(row.querySelector(".systems"), run.systems.join(", "));
  write(row.querySelector(".about"), [run.suite, run.workload].filter(Boolean).join(" · "));
  write(row.querySelector(".remark"), remark(run));
  showState(row.querySelector(".state"), run);
  Object.assign(row.querySelector("progress"), { value: run.progress.ratio, hidden: run.state !== "running" });
  Object.assign(row.querySelector("input"), { disabled: !run.started, checked: ticked.has(run.id) });
}

export function showRuns(keys, signal) {
  const page = Math.min(Math.max(parseInt(keys.get("page")) || 1, 1), 1e6);
  const offset = (page - 1) * PER_PAGE;
  const list = byId("run-list");
  showTicked();
  poll(async () => {
    const reply = await ask(`/v1/runs?limit=${PER_PAGE}&offset=${offset}`, { signal });
    const [runs, total] = [await reply.json(), Number(reply.headers.get("X-Total-Count"))];
    if (offset && offset >= total) return location.replace(address({ view: "runs", page: Math.ceil(total / PER_PAGE) }));
    // Rows are kept in place, and with them the keyboard's focus.
    for (const row of [...list.children]) if (!runs.some((run) => run.id === row.dataset.run)) row.remove();
    runs.forEach((run, index) => {
      const row = [...list.children].find((one) => one.dataset.run === run.id) ?? newRow(run);
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
      fill(row, run);
    });
    byId("no-runs").hidden = total > 0;
    byId("pager").hidden = total <= PER_PAGE;
    write(byId("range"), `${count(offset + 1)} to ${count(offset + runs.length)} of ${count(total)}`);
    Object.assign(byId("newer"), { href: address({ view: "runs", page: page - 1 }), hidden: page === 1 });
    Object.assign(byId("older"), { href: address({ view: "runs", page: page + 1 }), hidden: offset + PER_PAGE >= total });
    return runs.some(isGoing);
  }, signal);
}

byId("compare-ticked").addEventListener("click", () => {
  const [a, b] = [...ticked.keys()].sort((one, other) => ticked.get(one) - ticked.get(other));
  ticked.clear();
  location.hash = address({ view: "compare", a, b });
});

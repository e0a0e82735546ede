// Shows the screen that the address names: `#ID` is a run, and `#view=…` any other.
import { showComparison } from "./live-compare.js";
import { showForm } from "./live-form.js";
import { showRun } from "./live-run.js";
import { showRuns } from "./live-runs.js";
import { askJson, byId, say } from "./live-shared.js";

const SCREENS = new Map([["runs", showRuns], ["new", showForm], ["compare", showComparison]]);
let visit = new AbortController();
let shown;

function reveal(name) {
  for (const screen of document.querySelectorAll("[data-screen]")) screen.hidden = screen.id !== name;
  for (const link of document.querySelectorAll("[data-for]")) link.ariaCurrent = link.dataset.for === name ? "page" : null;
  const heading = byId(name).querySelector("h1");
  document.title = `${heading.textContent} · memcurve`;
  if (shown && shown !== name) heading.focus();
  shown = name;
}

function route() {
  // Whatever the last screen still waits for must not land on this one.
  visit.abort();
  visit = new AbortController();
  say(byId("trouble"), "");
  const keys = memcurve.state();
  const [[run, value] = []] = keys;
  if (run && !value) return showRun(run, visit.signal, reveal);
  const name = SCREENS.has(keys.get("view")) ? keys.get("view") : "runs";
  reveal(name);
  SCREENS.get(name)(keys, visit.signal);
}

if (!location.hash) {
  const running = (await askJson("/v1/runs?going=true").catch(() => [])).find((run) => run.state === "running");
  if (running && !location.hash) history.replaceState(null, "", `#${running.id}`);
}
addEventListener("hashchange", route);
route();

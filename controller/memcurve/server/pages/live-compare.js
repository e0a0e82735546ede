// Two runs, or two systems, side by side. The address holds the choice.
import { address, ask, askJson, byId, explain, runPath, say, spelled } from "./live-shared.js";

const MOST_LISTED = 200;
const menu = (name) => byId("sides").querySelector(`[name=${name}]`);

function offer(name, first, options, chosen) {
  menu(name).replaceChildren(new Option(first, ""), ...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
}

async function fillMenus(keys, signal) {
  const runs = (await askJson(`/v1/runs?limit=${MOST_LISTED}`, { signal })).filter((run) => run.started);
  // An older one comes here from the list, or from its own screen.
  for (const id of new Set([keys.get("a"), keys.get("b")])) {
    if (id && !runs.some((run) => run.id === id)) runs.push(await askJson(runPath(id), { signal }));
  }
  for (const side of ["a", "b"]) {
    offer(side, "Choose a run", runs.map((run) => [run.id, `${run.id} · ${run.suite} · ${run.systems.join(", ")}`]), keys.get(side));
    const systems = new Set(runs.find((run) => run.id === keys.get(side))?.cells.map(spelled));
    offer(`${side}_system`, "All systems", [...systems].map((name) => [name, name]), keys.get(`${side}_system`));
    menu(`${side}_system`).disabled = !systems.size;
  }
}

export async function showComparison(keys, signal) {
  const { a, b, a_system = "", b_system = "" } = Object.fromEntries(keys);
  const whole = a && b && (a !== b || (a_system && b_system));
  byId("comparison").replaceChildren();
  say(byId("incomparable"), "");
  say(byId("comparing"), whole ? "Comparing…" : "Choose two runs of one plan, or two systems of one run.");
  try {
    await fillMenus(keys, signal);
    if (!whole) return;
    const against = new URLSearchParams({ baseline: a, baseline_system: a_system, system: b_system });
    // Its template has escaped it.
    byId("comparison").innerHTML = await (await ask(`/parts/${encodeURIComponent(b)}/comparison?${against}`, { signal })).text();
  } catch (error) {
    if (signal.aborted) return;
    say(byId("incomparable"), explain(error));
  }
  say(byId("comparing"), "");
}

byId("sides").addEventListener("change", ({ target }) => {
  const chosen = Object.fromEntries([...byId("sides").querySelectorAll("select")].map(({ name, value }) => [name, value]));
  location.replace(address({ view: "compare", ...chosen, [`${target.name}_system`]: "" }));
});

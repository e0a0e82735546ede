// What the live page's screens share: calling the API, polling it, and writing text.
export const byId = (id) => document.getElementById(id);
export const count = (number) => Math.round(number).toLocaleString("en");
export const isGoing = (run) => run.state === "queued" || run.state === "running";
export const runPath = (id) => `/v1/runs/${encodeURIComponent(id)}`;
export const address = (keys) => `#${new URLSearchParams(Object.entries(keys).filter(([, value]) => value))}`;

const BUSY_MS = 2000;
const IDLE_MS = 6000;

/** A problem document. */
export class Refusal extends Error {
  constructor({ status, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export async function ask(path, options) {
  // A relative address would inherit a password from the page's own, which fetch refuses.
  const reply = await fetch(location.origin + path, { cache: "no-store", ...options });
  if (reply.ok || reply.status === 304) return reply;
  // A proxy in front answers in its own way.
  throw new Refusal(await reply.json().catch(() => ({ status: reply.status, detail: `The server answered ${reply.status}.` })));
}

export const askJson = async (path, options) => (await ask(path, options)).json();

export function explain(error) {
  if (!(error instanceof Refusal)) return "The server does not answer.";
  return error.errors.map(({ detail }) => detail).join("\n") || error.message;
}

/** Calls `update`, which says whether something is going on, until the signal. A hidden page asks for nothing. */
export function poll(update, signal) {
  let wake = () => {};
  let again = false;
  const now = () => {
    again = true;
    wake();
  };
  document.addEventListener("visibilitychange", now, { signal });
  (async () => {
    while (!signal.aborted) {
      let busy = true;
      again = false;
      try {
        if (!document.hidden) busy = await update();
        if (byId("trouble").poller === update) say(byId("trouble"), "");
      } catch (error) {
        if (signal.aborted) return;
        byId("trouble").poller = update;
        say(byId("trouble"), `${explain(error)} Trying again.`);
      }
      if (!again) await new Promise((resolve) => setTimeout((wake = resolve), busy ? BUSY_MS : IDLE_MS));
    }
  })();
  return now;
}

/** Writing the same text again would undo a selection, and have a screen reader repeat it. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Hides the element while it has nothing to say. */
export function say(element, text) {
  write(element, text);
  element.hidden = !text;
}

export const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);

export function duration(seconds) {
  if (seconds < 100) return `${count(seconds)} s`;
  return seconds < 6000 ? `${count(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function showState(element, run) {
  element.dataset.state = run.state;
  write(element, run.cancelling ? "cancelling" : run.state);
}

/** As the API names a system with its params. */
export const spelled = (cell) => [cell.system, cell.params].filter(Boolean).join(":");

export function activity({ state, cells, progress }) {
  if (state === "queued") return "Waiting for its turn.";
  if (state !== "running") return "";
  const cell = cells.find(({ number }) => number === progress.cell) ?? cells.find((one) => one.state === "running");
  return [
    cell && `${spelled(cell)} (${cell.number} of ${cells.length})`,
    progress.task,
    progress.done && `${count(progress.done)}${progress.total ? ` of ${count(progress.total)}` : ""} ${progress.unit}`,
    progress.per_second && `${count(progress.per_second)}/s`,
    progress.seconds_left && `${duration(progress.seconds_left)} left in this step`,
  ].filter(Boolean).join(" · ");
}

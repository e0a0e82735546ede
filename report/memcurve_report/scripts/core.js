// What the other scripts share: the page's data, the selection in its address, and making elements and files.
const unpacked = new WeakMap();
const listeners = [];
const state = () => new URLSearchParams(location.hash.slice(1));
const announce = () => listeners.forEach((listener) => listener(state()));

function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

globalThis.memcurve = {
  state,

  /** What `assets.packed(name, …)` holds, unpacked when it is first asked for. */
  data(name) {
    const holder = document.getElementById(`data-${name}`);
    if (!unpacked.has(holder)) unpacked.set(holder, unpack(holder.textContent));
    return unpacked.get(holder);
  },

  /** Calls it with the selection: now, and whenever that changes. */
  watch(listener) {
    listeners.push(listener);
    listener(state());
  },

  /** The address's fragment after some changes. An empty value removes its key. */
  address(changes) {
    const next = state();
    for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
    return `#${`${next}`.replace(/%(2C|3A|40)/g, decodeURIComponent)}`;
  },

  select(changes) {
    history.replaceState(null, "", memcurve.address(changes));
    announce();
  },

  /** Strings among its children become text, never markup. */
  element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
    made.append(...children);
    return made;
  },

  /** For `<mc-save of=KIND>`: by each format's title, a function from that element to a file's name and content. */
  formats: {},
};

addEventListener("hashchange", announce);
addEventListener("change", ({ target }) => {
  if (target.dataset.choice) memcurve.select({ [target.dataset.choice]: target.value });
});

customElements.define(
  "mc-save",
  class extends HTMLElement {
    connectedCallback() {
      const menu = memcurve.element("div", {});
      const summary = memcurve.element("summary", { "aria-label": `Save the ${this.getAttribute("of")}` }, "Save");
      const details = memcurve.element("details", { name: "save" }, summary, menu);
      summary.addEventListener("click", () => menu.firstChild || menu.append(...this.buttons()));
      details.addEventListener("keydown", ({ key }) => key === "Escape" && (summary.focus(), (details.open = false)));
      this.replaceChildren(details);
    }

    buttons() {
      return Object.entries(memcurve.formats[this.getAttribute("of")]).map(([title, make]) => {
        const button = memcurve.element("button", { type: "button" }, title);
        button.addEventListener("click", async () => {
          const [download, content] = await make(this);
          const href = URL.createObjectURL(new Blob([content]));
          memcurve.element("a", { href, download }).click();
          setTimeout(() => URL.revokeObjectURL(href), 60_000);
        });
        return button;
      });
    }
  },
);
addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("mc-save [open]")) if (!menu.contains(target)) menu.open = false;
});

// Paper cannot be unfolded, so what a reader needs is opened for printing.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details.printed:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));

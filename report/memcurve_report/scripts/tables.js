// Sorts any `table[data-table]` by the buttons in its headings, and saves it as it is shown.
const byText = new Intl.Collator("en", { numeric: true }).compare;
const served = new WeakMap();

/** Rows without a figure stay last, whichever way. */
function compare(a, b, sign) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x && y) return sign * (x - y);
  return x ? -1 : y ? 1 : sign * byText(a.textContent.trim(), b.textContent.trim());
}

/** Applies `sort=TABLE:COLUMN:up` or `down` in the address to the tables of that name, and restores the others. */
memcurve.sortTables = () => {
  const [, name, column, way] = /^(.*):(\d+):(up|down)$/.exec(memcurve.state().get("sort")) ?? [];
  for (const table of document.querySelectorAll("table[data-table]:has(tbody)")) {
    const [body, before] = [table.tBodies[0], table.querySelector("[aria-sort]")];
    const heading = table.dataset.table === name && table.rows[0].cells[column];
    const order = way === "up" ? "ascending" : "descending";
    if (heading ? heading.ariaSort === order : !before) continue;
    if (!served.has(body)) served.set(body, [...body.rows]);
    before?.removeAttribute("aria-sort");
    const rows = [...served.get(body)];
    if (heading) {
      const last = (row) => "last" in row.dataset;
      heading.setAttribute("aria-sort", order);
      rows.sort((a, b) => last(a) - last(b) || compare(a.cells[column], b.cells[column], way === "up" ? 1 : -1));
    }
    body.append(...rows);
  }
};
memcurve.watch(memcurve.sortTables);

addEventListener("click", ({ target }) => {
  const heading = target.closest("table[data-table] thead button")?.closest("th");
  if (!heading) return;
  const way = { ascending: "down", descending: "" }[heading.getAttribute("aria-sort")] ?? "up";
  memcurve.select({ sort: way && `${heading.closest("table").dataset.table}:${heading.cellIndex}:${way}` });
});

// These write what exports.py and markup.py write, and a test holds them to that.
const oneLine = (text) => text.trim().replace(/\s+/g, " ").replace(/\p{C}/gu, "\ufffd");

function words(cell) {
  const main = cell.querySelector(".series")?.title || (cell.querySelector("bdi, button") ?? cell).textContent;
  const detail = cell.querySelector("small")?.textContent;
  return oneLine(detail ? `${main} (${detail})` : main);
}

memcurve.csv = (rows) => {
  const isFormula = (text) => /^'*([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/.test(text);
  const isNumber = (text) => /^'*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text);
  const guard = (text) => (isFormula(text) && !isNumber(text) ? `'${text}` : text);
  const quote = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return rows.map((row) => `${row.map((cell) => quote(guard(`${cell ?? ""}`)))}\r\n`).join("");
};

function markdown([head, ...body]) {
  const active = /[\\`*[\]<>|&~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./giu;
  const line = (row) => `| ${row.map((cell) => cell.replace(active, "\\$&")).join(" | ")} |\n`;
  return [head, head.map(() => "---"), ...body].map(line).join("");
}

function latex(rows) {
  const named = { "\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar" };
  const other = { "[": "{[}", "]": "{]}", "*": "{*}", "≥": "$\\geq$", "≤": "$\\leq$" };
  const escape = (char) => (named[char] ? `\\text${named[char]}{}` : (other[char] ?? `\\${char}`));
  const [head, ...body] = rows.map(
    (row) => `${row.map((cell) => cell.replace(/[&%$#_{}\\~^<>|[\]*≥≤]/g, escape)).join(" & ")} \\\\`,
  );
  const opening = ["% memcurve table; needs \\usepackage{booktabs}", `\\begin{tabular}{l${"r".repeat(rows[0].length - 1)}}`];
  return [...opening, "\\toprule", head, "\\midrule", ...body, "\\bottomrule", "\\end{tabular}", ""].join("\n");
}

const saved = (suffix, write) => (menu) => {
  const table = menu.closest(".sheet").querySelector("table");
  const rows = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells].map(words));
  return [`${table.dataset.table}.${suffix}`, write(rows, menu)];
};

function caption(_, menu) {
  const said = [...menu.closest(".sheet").querySelectorAll(".lead, p.remarks, .remarks li")];
  const lines = said.map((one) => oneLine(one.matches("li") ? `[${[...one.parentNode.children].indexOf(one) + 1}] ${one.textContent}` : one.textContent));
  return `${[...lines, menu.closest("[data-source]")?.dataset.source ?? ""].join("\n").trim()}\n`;
}

memcurve.formats.table = {
  CSV: saved("csv", memcurve.csv),
  Markdown: saved("md", markdown),
  LaTeX: saved("tex", latex),
  Caption: saved("txt", caption),
};

// Shows the board, the size and the systems that the address names, as in `#board=2&size=1000&find=sql`.
memcurve.watch((state) => {
  const view = document.querySelector("[data-view]:not([hidden])");
  const boards = [...view.querySelectorAll("[data-run]")];
  const shown = boards.find((one) => one.dataset.run === state.get("board")) ?? boards[0];
  for (const one of boards) one.hidden = one !== shown;
  for (const link of view.querySelectorAll("[data-board]")) {
    link.href = memcurve.address({ board: link.dataset.board, size: "", sort: "" });
    link.ariaCurrent = link.dataset.board === shown.dataset.run ? "true" : null;
    if (link.ariaCurrent) link.parentNode.scrollLeft = link.offsetLeft - 48;
  }
  shown?.classList.remove("later");
  if (!shown?.querySelector(".narrowing")) return;

  const sizes = [...shown.querySelectorAll("[data-choice=size] option")];
  const size = sizes.find((one) => one.value === state.get("size")) ?? sizes.find((one) => one.defaultSelected);
  if (size) size.selected = true;
  for (const part of size ? shown.querySelectorAll("[data-at]") : []) part.hidden = part.dataset.at !== size.value;

  // The chooser has just set each row's `hidden`, and a name narrows that further.
  const sought = (shown.querySelector("[type=search]").value = state.get("find") ?? "").trim().toLowerCase();
  for (const row of shown.querySelectorAll("tr[data-series]")) {
    const name = row.querySelector(".series");
    row.hidden ||= !(name.title || name.textContent).toLowerCase().includes(sought);
  }
  const rows = [...shown.querySelectorAll("[data-at]:not([hidden]) .ranking tbody tr")];
  const left = rows.filter((row) => !row.hidden).length;
  shown.classList.toggle("narrowed", left < rows.length);
  shown.querySelector("[role=status]").textContent = left < rows.length ? `${left} of ${rows.length}, ranked among all` : "";
});

addEventListener("input", ({ target }) => target.matches(".narrowing [type=search]") && memcurve.select({ find: target.value }));

// Filters and pages the misses. Without scripts, all of them are shown.
const PAGE = 12;

for (const filters of document.querySelectorAll(".filters")) {
  const section = filters.closest(".misses");
  const selects = [...filters.querySelectorAll("select")];
  const misses = [...section.querySelectorAll(".miss")];
  const more = section.querySelector("button");
  let limit = PAGE;

  const update = () => {
    const matching = misses.filter((miss) =>
      selects.every((select) => !select.value || miss.dataset[select.dataset.filter] === select.value),
    );
    const visible = new Set(matching.slice(0, limit));
    for (const miss of misses) miss.hidden = !visible.has(miss);
    more.hidden = matching.length <= limit;
    filters.querySelector("[role=status]").textContent = matching.length
      ? `Showing ${visible.size} of ${matching.length} on this page that match`
      : "None on this page match";
    return matching;
  };

  filters.addEventListener("change", () => {
    limit = PAGE;
    update();
  });
  more.addEventListener("click", () => {
    const firstNew = limit;
    limit += 2 * PAGE;
    // The button may vanish, and the keyboard's place with it.
    update()[firstNew].querySelector("summary").focus();
  });
  filters.hidden = false;
  update();
}

// Pointing at a legend's entry fades the other curves of its chart or section.
for (const entry of document.querySelectorAll(".legend li")) {
  const fade = (on) => {
    for (const curve of entry.closest("figure, section").querySelectorAll(".plot [data-series]")) {
      curve.classList.toggle("faded", on && curve.dataset.series !== entry.dataset.series);
    }
  };
  entry.addEventListener("pointerenter", () => fade(true));
  entry.addEventListener("pointerleave", () => fade(false));
}

// Paper cannot be unfolded, so what a reader needs is opened for printing.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details.printed:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});

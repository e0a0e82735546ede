// Filters the single questions by the address, and pages them.
const PAGE = 12;

for (const filters of document.querySelectorAll(".misses .filters")) {
  const section = filters.closest(".misses");
  const selects = [...filters.querySelectorAll("select")];
  const misses = [...section.querySelectorAll(".miss")];
  const more = section.querySelector("button");
  let limit = PAGE;

  const update = () => {
    const wanted = selects.map((select) => [select.dataset.choice, memcurve.state().get(select.dataset.choice)]);
    selects.forEach((select, place) => (select.value = wanted[place][1] ?? ""));
    const matching = misses.filter((miss) => wanted.every(([key, value]) => !value || miss.dataset[key] === value));
    const visible = new Set(matching.slice(0, limit));
    for (const miss of misses) miss.hidden = !visible.has(miss);
    more.hidden = matching.length <= limit;
    filters.querySelector("[role=status]").textContent = matching.length
      ? `Showing ${visible.size} of ${matching.length} on this page that match`
      : "None on this page match";
    return matching;
  };

  more.addEventListener("click", () => {
    const firstNew = limit;
    limit += 2 * PAGE;
    // The button may vanish, and the keyboard's place with it.
    update()[firstNew].querySelector("summary").focus();
  });
  memcurve.watch(() => {
    limit = PAGE;
    update();
  });
}

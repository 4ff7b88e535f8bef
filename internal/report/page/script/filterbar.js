// The bar that stays in sight with the search and the active filters, and the line in which each section says what it follows.

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {string} key */
const filterInWords = (key) => `${FILTERS[key].name}: ${FILTERS[key].describe?.(view[key]) ?? view[key]}`;

/** @param {string} key */
function activeFilter(key) {
  const remove = button("filter", key, () => changeView({ [key]: "" }), clipped("span", filterInWords(key)));
  remove.setAttribute("aria-label", `Remove the filter ${visible(filterInWords(key))}`);
  return remove;
}

/** Returns a link to a section that has something to show. @param {string} id @param {number} count @param {string} noun @param {string} mark */
function sectionLink(id, count, noun, mark = "") {
  return count > 0 && button("link", id, () => goTo(id), plural(count, noun) + mark);
}

function drawFilterBar() {
  byId("filter-bar").hidden = traces.length + messages.length + etcdEvents.length + activeFilters().length === 0;
  if (searchBox.value !== (view.search ?? "")) searchBox.value = view.search ?? "";
  const active = activeFilters();
  fill(byId("active-filters"), ...active.map(activeFilter),
    active.length > 0 && button("link clear", "clear", () => changeView(without(ALL_FILTERS)), "Clear all"));
  const matching = tracesWith();
  const links = [
    sectionLink("requests-section", matching.length, "request", sampleMark(matching)),
    sectionLink("problems-section", entryCount(messagesWith(messages)), "log entry"),
    sectionLink("etcd-section", entryCount(messagesWith(etcdEvents)), "etcd event"),
  ];
  fill(byId("matches"), ...(links.some(Boolean) ? links : ["Nothing matches"]));
}

/**
 * Says which of the active filters a section follows, and which it does not.
 * @param {HTMLElement} section @param {string[]} followed @param {string} more A further sentence.
 */
function drawScope(section, followed, more = "") {
  /** @param {string} verb @param {string[]} keys */
  const sentence = (verb, keys) => (keys.length ? `${verb} ${keys.map((key) => FILTERS[key].name).join(", ")}.` : "");
  const sentences = [
    sentence("Filtered by", activeFilters().filter((key) => followed.includes(key))),
    sentence("Not filtered by", activeFilters().filter((key) => !followed.includes(key))),
    more,
  ];
  fill(/** @type {HTMLElement} */ (section.querySelector(".scope")), sentences.filter(Boolean).join(" "));
}

function listenToFilterBar() {
  // One search is one step of the history, however many keys it takes.
  searchBox.addEventListener("input", () => changeView({ search: searchBox.value }, view.search ? "replace" : "push"));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== searchBox) {
      event.preventDefault();
      searchBox.focus();
    }
  });
  // A section that is scrolled to must not hide behind the bar, whose height depends on the filters.
  new ResizeObserver(() => {
    document.documentElement.style.scrollPaddingTop = `${byId("filter-bar").offsetHeight + 8}px`;
  }).observe(byId("filter-bar"));
}

// Who and what the slow requests' time went to. With no filter these are the report's totals, else sums over the page's requests.

const MAX_ROWS = 100;

/** @typedef {"client" | "resource" | "webhook"} ShareKey */

/** Returns what a slow request adds to the shares of one kind. @param {Trace} trace @param {ShareKey} key */
function chargesOf(trace, key) {
  const charges = key === "webhook" ? trace.webhooks : [{ name: nameOf(trace, key), seconds: trace.seconds }];
  return charges.filter(({ name }) => name !== "").map(({ name, seconds }) => ({ name, seconds, cause: trace.cause }));
}

/** @param {Trace[]} slow @param {ShareKey} key @returns {Share[]} */
function sharesOf(slow, key) {
  const byName = groupBy(slow.flatMap((trace) => chargesOf(trace, key)), (charge) => charge.name);
  return [...byName].map(([name, charges]) => ({
    name,
    requests: charges.length,
    seconds: sum(charges.map((charge) => charge.seconds)),
    causes: Object.fromEntries([...groupBy(charges, (charge) => charge.cause)].map(([cause, some]) => [cause, some.length])),
  })).filter((share) => share.seconds > 0).sort((a, b) => b.seconds - a.seconds);
}

/** @param {Share} share @param {number} most */
function shareBar(share, most) {
  const causes = CAUSES.filter((cause) => cause in share.causes);
  const parts = causes.map((cause) => sized(element("i", `fill ${cause}`), "width", share.causes[cause] / share.requests));
  return sized(element("span", "stack", ...parts), "width", share.seconds / most);
}

/** Says that a section's figures come from a sample, where they do. @param {boolean} isFiltered */
const sampleNote = (isFiltered) => (isFiltered && !holdsAllRequests ? "Counts only the requests that this page holds." : "");

/** @param {string} id @param {ShareKey} key @param {Share[]} totals */
function drawShares(id, key, totals) {
  // A row counts slow requests, so its click must leave out the fast ones that failed.
  const slowKind = CAUSES.includes(view.kind) ? view.kind : "slow";
  const kind = key === "webhook" ? "webhook" : slowKind;
  const onPage = sharesOf(tracesWith({ [key]: "", kind }), key);
  const counts = new Map(onPage.map((share) => [share.name, share.requests]));
  const followsKind = key !== "webhook" && CAUSES.includes(view.kind);
  const followed = ALL_FILTERS.filter((filter) => filter !== "kind" || followsKind || view.kind === kind);
  const isFiltered = followsKind || activeFilters().some((filter) => filter !== key && filter !== "kind");
  const shares = (isFiltered ? onPage : totals).slice(0, MAX_ROWS);

  sectionOf(id).hidden = totals.length === 0;
  drawScope(sectionOf(id), followed, sampleNote(isFiltered));
  fill(byId(id), shares.length === 0 && remark("None matches the filters."), ...shares.map((share) => {
    const figures = `${shownOf(counts.get(share.name) ?? 0, share.requests, "request")} · ${duration(share.seconds)}`;
    return filterButton("item share", { [key]: share.name, kind },
      element("span", "split", element("span", "name", share.name), element("small", "count", figures)), shareBar(share, shares[0].seconds));
  }));
}

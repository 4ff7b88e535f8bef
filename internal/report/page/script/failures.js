// The requests that ended with 5xx or 429, and the webhooks that failed.

const FAILURE_KEYS = ["status", "operation", "client", "kind"];

/** @param {Failure} failure @returns {View} */
const viewOfFailure = (failure) => ({ status: String(failure.status), operation: failure.request, client: failure.client || NOT_LOGGED, kind: "" });

/** Counts the page's failed requests by kind, under the filters that a click on one leaves in place. @returns {Map<string, Failure>} */
function failuresOnPage() {
  const failed = tracesWith(without(FAILURE_KEYS)).filter(hasFailed)
    .map((trace) => ({ status: trace.status, request: trace.name, client: trace.client, count: 1 }));
  const groups = groupBy(failed, (failure) => JSON.stringify(viewOfFailure(failure)));
  return new Map([...groups].map(([key, same]) => [key, { ...same[0], count: same.length }]));
}

function drawFailures() {
  const followed = ALL_FILTERS.filter((key) => !FAILURE_KEYS.includes(key));
  const isFiltered = activeFilters().some((key) => followed.includes(key));
  const onPage = failuresOnPage();
  /** @type {Failure[]} */
  const failures = isFiltered ? [...onPage.values()].sort((a, b) => b.count - a.count).slice(0, MAX_ROWS) : report.failures;

  sectionOf("failures").hidden = report.failures.length === 0;
  drawScope(sectionOf("failures"), followed, sampleNote(isFiltered));
  fill(byId("failures"), failures.length === 0 && remark("None matches the filters."), ...failures.map((failure) => {
    const changes = viewOfFailure(failure);
    const shown = onPage.get(JSON.stringify(changes))?.count ?? 0;
    return filterButton("item failure", changes,
      element("span", "split",
        element("span", "name", element("b", `alarm ${failure.status === 429 ? "warning" : "error"}`, `${failure.status} `), failure.request),
        element("small", "count", shownOf(shown, failure.count, "request"))),
      element("small", "name", failure.client));
  }));
}

/** @param {Webhook} webhook */
function webhookOutcomes(webhook) {
  const counts = [["failed open", webhook.failed_open], ["failed closed", webhook.failed_closed], ["rejected", webhook.rejected]];
  const outcomes = counts.filter(([, count]) => count).map(([outcome, count]) => `${outcome} ×${number(Number(count))}`).join(", ");
  return [outcomes || plural(webhook.error_lines, "error line"), listedInWords(webhook.error_types)].filter(Boolean).join(" · ");
}

/** A fast call that failed leaves no request in the apiserver's log, so the click then goes to the entries. @param {Webhook} webhook */
function webhookRow(webhook) {
  const changes = { webhook: webhook.name, kind: "" };
  const isOn = isInView(changes);
  const matching = tracesWith(changes);
  const requests = matching.length;
  const entries = entryCount(messagesWith(messages, changes));
  const act = () => {
    changeView(isOn ? { webhook: "" } : changes);
    if (!isOn) goTo(requests === 0 && entries > 0 ? "problems-section" : "requests-section");
  };
  const counts = [requests > 0 || entries === 0 ? plural(requests, "request") + sampleMark(matching) : "", entries > 0 ? plural(entries, "log entry") : ""];
  return pressed(button("item failed-webhook", webhook.name, act,
    element("span", "split", element("b", "name", webhook.name), element("small", "count", counts.filter(Boolean).join(" · "))),
    element("small", "name", `${capitalized(scopeOfWebhooks() || "in the whole log")}: ${webhookOutcomes(webhook)}`)), isOn);
}

function drawWebhooks() {
  sectionOf("webhooks").hidden = report.webhooks.length === 0;
  drawScope(sectionOf("webhooks"), ALL_FILTERS.filter((key) => key !== "kind"));
  fill(byId("webhooks"), ...report.webhooks.slice(0, MAX_ROWS).map(webhookRow));
}

// What was read, and the report's totals. A figure that the logs given cannot show is never a zero.

function drawCoverage() {
  const parts = [[report.service, report.versions.join(", ")].filter(Boolean).join(" ")];
  if (report.first) {
    const first = instant(report.first);
    const last = instant(report.last);
    const years = new Set([first, last].map((at) => wallClock(at).getUTCFullYear()));
    const startsWithDay = hasSeveralDays || !isSameDay(first, last);
    parts.push(`${startsWithDay ? "" : `${day(first)} `}${fromTo(first, last)} ${report.timezone}`, [...years].join(" to "));
  }
  parts.push(plural(report.entries, "entry") + (filtering.narrows_time ? " in the chosen time" : ""));
  if (report.start_count > 0) parts.push(plural(report.start_count, "start"), plural(report.restarts, "restart"));
  fill(byId("coverage"), parts.join(" · "));
  byId("coverage").hidden = report.entries === 0;
}

/**
 * @typedef {object} Tile
 * @property {string} key The report's key, which may be listed as approximate.
 * @property {number} count
 * @property {string} noun
 * @property {string} [rest] What follows the noun.
 * @property {string} scope What the command's filters leave for it to count.
 * @property {string} [colour]
 * @property {string | false} missing What to add, if the logs given cannot show the figure.
 */

/** @param {Tile} figure */
function tile({ key, count, noun, rest = "", scope, colour, missing }) {
  if (missing && count === 0) {
    const { title, advice } = whyMissing(missing);
    return element("div", "tile unknown-figure", element("b", "", title), element("small", "", `${advice} to see ${inflect(0, noun)}${rest}.`));
  }
  const figure = (report.approximate.includes(key) ? "≈ " : "") + number(count);
  return element("div", "tile", element("b", colour && count ? `alarm ${colour}` : "", figure),
    element("small", "", inflect(count, noun) + rest), scope !== "" && element("small", "", scope));
}

function drawTiles() {
  const webhookFailures = sum(report.webhooks.map((/** @type {Webhook} */ w) => Math.max(w.failed_open + w.failed_closed, w.error_lines)));
  const noRequests = !showsSlowRequests && ADD_AUDIT_LOG;
  const noStatuses = !showsAllRequests && ADD_AUDIT_LOG;
  const noLog = !hasServerLog && ADD_SERVER_LOG;
  const noWebhooks = filtering.leaves_out_apiserver && ADD_SERVER_LOG;
  const failed = report.failed_requests + report.throttled_requests;
  const ofRequests = scopeOfRequests();
  const ofEntries = scopeOfEntries();
  /** @type {Tile[]} */
  const figures = [
    { key: "slow_requests", count: report.slow_requests, noun: "slow request", scope: ofRequests, missing: noRequests },
    { key: "stall_count", count: report.stall_count, noun: "stall", scope: ofRequests, missing: noRequests },
    { key: "failed_requests", count: failed, noun: "request", rest: " with 5xx or 429", scope: ofRequests, colour: "error", missing: noStatuses },
    { key: "webhooks", count: webhookFailures, noun: "failed webhook call", scope: scopeOfWebhooks(), colour: "error", missing: noWebhooks },
    { key: "errors", count: report.errors, noun: "error", scope: ofEntries, colour: "error", missing: noLog },
    { key: "warnings", count: report.warnings, noun: "warning", scope: ofEntries, colour: "warning", missing: noLog },
  ];
  fill(byId("tiles"), ...figures.map(tile));
}

/** Renames the sections whose headings would claim all of the logs. */
function drawFilteredHeadings() {
  if (filtering.leaves_out_apiserver) fill(byId("summary-heading"), `Only ${report.service}`);
  if (!isNarrowed) return;
  fill(byId("summary-heading"), "What the command's filters leave");
  fill(byId("profile-heading"), "All matching requests");
}

function drawSummary() {
  drawCoverage();
  drawFilteredHeadings();
  // The template has escaped these sentences, but has not spelled out their control characters.
  for (const sentence of document.querySelectorAll("h1, #command-filters code, #findings li, #notes li")) fill(sentence, sentence.textContent);
  // The verdict counts the incidents, as the heading does. It is worth showing if it goes on to say what the logs lack.
  if (incidents.length > 0 && report.verdict.includes(". ")) byId("notes").prepend(element("li", "verdict", report.verdict));
  byId("summary-section").hidden = report.entries === 0 && byId("findings").children.length === 0;
  const hasAnyLog = showsAllRequests || hasServerLog || hasEtcdLog || filtering.leaves_out_apiserver;
  if (report.entries > 0) {
    drawTiles();
  } else if (!hasAnyLog) {
    byId("advice").hidden = false;
    fill(byId("advice"), "Add the apiserver's log, its audit log, or both, and etcd's log if you have it:",
      element("pre", "", "apiserverlog report kube-apiserver.log audit.log etcd.log --html report.html"));
  }
}

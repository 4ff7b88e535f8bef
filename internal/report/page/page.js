// Log text reaches the document only through text nodes and the title property.
"use strict";

/**
 * The keys are those of docs/report.md.
 * @typedef {{name: string, count: number}} Count
 * @typedef {Record<string, number>} ByCause
 * @typedef {{name: string, requests: number, seconds: number, causes: ByCause}} Share
 * @typedef {{start: string, entries: number, warnings: number, errors: number, failed: number, slow: ByCause}} Bucket
 * @typedef {{cause: string, start: string, end: string, seconds: number, requests: number, unattached_blocks: number,
 *   operations: Count[], clients: Count[], webhooks: Count[], during: string}} Stall
 * @typedef {{name: string, type: string, depth: number, offset_seconds: number, seconds: number, layer: string,
 *   detail: string, failed: boolean, error: string, end_estimated: boolean}} Span
 * @typedef {{trace_id: string, name: string, start: string, seconds: number, cause: string, slow: boolean,
 *   unattached: boolean, incomplete: boolean, status: number, client: string, resource: string, webhook: string,
 *   path: string, user_agent: string, address: string, audit_id: string, spans: Span[], spans_left_out: number,
 *   entries: {severity: string, text: string}[], entries_left_out: number}} Trace
 * @typedef {{kind: string, summary: string, start: string, end: string, basis: string, next_step: string,
 *   culprits: {type: string, name: string}[], affected: {name: string, count: number, nodes?: number}[],
 *   evidence: {text: string, file?: string, line?: number}[], flow_schema?: string}} Incident
 * @typedef {{causes: Set<string>, failed: boolean, stall: Stall | null, buckets: [number, number] | null,
 *   share: {key: "client" | "resource" | "webhook", name: string} | null}} Filter
 * @typedef {Node | string | false} Child
 */

const CAUSES = ["etcd", "webhook", "cache", "response", "queue", "auth", "unknown"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const order = /** @type {HTMLSelectElement} */ (byId("order"));

const report = JSON.parse(byId("report-data").textContent);
/** @type {Trace[]} */
const traces = JSON.parse(byId("trace-data").textContent);
/** @type {Bucket[]} */
const buckets = report.timeline;

/** @returns {Filter} */
const noFilter = () => ({ causes: new Set(), failed: false, stall: null, buckets: null, share: null });
let filter = noFilter();
/** @type {Trace | undefined} */
let selected;

// Text and elements.

/** Spells out controls and direction marks, which could make text read as something else. @param {string} text */
const visible = (text) => text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (c) => `\\u${(c.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`);

/** @param {string} tag @param {string} classes @param {Child[]} children */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  fill(made, ...children);
  return made;
}

/** @param {HTMLElement} parent @param {Child[]} children */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false).map((child) => (typeof child === "string" ? visible(child) : child)));
}

/** @param {string} classes @param {() => void} act @param {Child[]} children */
function button(classes, act, ...children) {
  const made = element("button", classes, ...children);
  made.addEventListener("click", act);
  return made;
}

/** @param {string} tag @param {string} text */
function clipped(tag, text) {
  const made = element(tag, "clip", text);
  made.title = visible(text);
  return made;
}

/** @param {HTMLElement} made @param {"width" | "height" | "left"} side @param {number} fraction */
function sized(made, side, fraction) {
  made.style[side] = `${100 * fraction}%`;
  return made;
}

/** @param {Element} toggle @param {boolean} on */
const press = (toggle, on) => toggle.setAttribute("aria-pressed", String(on));
/** @param {string} colour @param {string} text */
const tag = (colour, text) => element("span", `tag ${colour}`, text);
/** @param {number} n */
const number = (n) => n.toLocaleString("en-US");
/** @param {number} n @param {string} noun */
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {number[]} values */
const sum = (values) => values.reduce((total, n) => total + n, 0);
/** @param {Count[]} counts */
const listed = (counts) => counts.map((c) => (c.count > 1 ? `${c.name} ×${number(c.count)}` : c.name)).join(", ");
/** @param {string} severity */
const severityColour = (severity) => ({ INFO: "unknown", WARN: "warning" })[severity] ?? "error";

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  if (seconds < 6000) return `${+(seconds / 60).toFixed(1)} min`;
  return seconds < 360000 ? `${+(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86400)} days`;
}

const severalDays = report.first?.slice(0, 10) !== report.last?.slice(0, 10);

/** Cuts up the time's text, which is in the report's zone and not the browser's. @param {string | undefined} time */
function clock(time, decimals = 0) {
  if (!time) return "";
  const fraction = (/\.(\d+)/.exec(time)?.[1] ?? "").padEnd(decimals, "0").slice(0, decimals);
  return (severalDays ? `${time.slice(5, 10)} ` : "") + time.slice(11, 19) + (decimals ? `.${fraction}` : "");
}

/** Fills a part of the page, or hides its section. @param {string} id @param {HTMLElement[]} children */
function section(id, children) {
  fill(byId(id), ...children);
  /** @type {HTMLElement} */ (byId(id).closest("section")).hidden = children.length === 0;
}

/** @param {string} id @param {string[]} titles @param {Child[][]} rows */
function table(id, titles, rows) {
  const head = element("tr", "", ...titles.map((title) => element("th", "", title)));
  const body = rows.map((cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell))));
  section(id, rows.length ? [element("table", "", head, ...body)] : []);
}

// The incidents.

/** Writes from when to when, with the date once if it does not change. @param {Incident} incident */
function period({ start, end }) {
  // Go writes a time that is not known as the year 1.
  if (!start || start.startsWith("0001")) return "no times";
  const from = `${start.slice(0, 10)} ${start.slice(11, 19)}`;
  const seconds = (Date.parse(end) - Date.parse(start)) / 1000;
  if (!(seconds > 0)) return `${from} ${report.timezone}`;
  const day = end.slice(0, 10) === start.slice(0, 10) ? "" : `${end.slice(0, 10)} `;
  return `${from} to ${day}${end.slice(11, 19)} ${report.timezone} (${duration(seconds)})`;
}

/** Offers a manifest to copy. What is copied is what is shown. @param {string} manifest */
function copyable(manifest) {
  const text = element("pre", "", manifest);
  const copy = button("copy", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      fill(copy, "Copied");
    } catch {
      // A browser can refuse the clipboard, and has none for a page that came over plain HTTP.
      getSelection()?.selectAllChildren(text);
      fill(copy, "Selected: press Ctrl+C or ⌘C");
    }
  }, "Copy");
  copy.setAttribute("aria-live", "polite");
  return element("div", "", element("p", "", "Review it, then give it to kubectl apply."), copy, text);
}

/** @param {Incident} incident */
function incidentCard(incident) {
  const culprits = incident.culprits.map((c) => element("div", "", `${c.type.replaceAll("_", " ")} `, element("b", "", c.name)));
  const affected = incident.affected.map((client) =>
    element("li", "", client.name, client.nodes ? ` on ${plural(client.nodes, "node")}` : "", element("span", "muted", ` ×${number(client.count)}`)));
  const evidence = incident.evidence.map(({ text, file, line }) =>
    element("li", "", text, " ", file ? element("small", "place", line ? `${file}:${line}` : file) : ""));
  /** @param {string} label @param {Child} value */
  const fact = (label, value) => (value ? [element("dt", "", label), element("dd", "", value)] : []);
  return element("article", "card incident",
    element("p", "when", element("b", "kind", incident.kind), element("span", "", period(incident)),
      element("span", "", incident.basis === "inferred" ? "inferred from a pattern" : "shown by the log")),
    element("h2", "", incident.summary),
    element("dl", "",
      ...fact("Culprit", culprits.length ? element("div", "", ...culprits) : "The log names none."),
      ...fact("Affected", affected.length > 0 && element("ul", "affected", ...affected)),
      ...fact("Evidence", evidence.length > 0 && element("ul", "", ...evidence)),
      ...fact("Next step", incident.next_step),
      ...fact("FlowSchema", incident.flow_schema ? copyable(incident.flow_schema) : false)));
}

// The summary.

function drawHeader() {
  const parts = [`${report.service} ${report.versions.join(", ")}`];
  if (report.first) {
    /** @param {string} time */
    const full = (time) => time.slice(0, 19).replace("T", " ");
    parts.push(`${full(report.first)} to ${severalDays ? full(report.last) : clock(report.last)} ${report.timezone}`);
  }
  parts.push(`${number(report.entries)} ${report.entries === 1 ? "entry" : "entries"}`, plural(report.start_count, "start"), plural(report.restarts, "restart"));
  fill(byId("coverage"), parts.join(" · "));
  for (const sentence of document.querySelectorAll("h1, header li")) fill(/** @type {HTMLElement} */ (sentence), sentence.textContent);

  /** @param {string} label @param {number} n @param {string} key */
  const tile = (label, n, key, colour = "") =>
    element("div", "tile", element("b", colour && n ? `alarm ${colour}` : "", (report.approximate.includes(key) ? "≈ " : "") + number(n)), element("small", "", label));
  fill(byId("tiles"),
    tile("slow requests", report.slow_requests, "slow_requests"),
    tile("stalls", report.stall_count, "stall_count"),
    tile("logged with 5xx or 429", report.failed_requests + report.throttled_requests, "failed_requests", "error"),
    tile("failed webhook calls", sum(report.webhooks.map((w) => w.failed_open + w.failed_closed)), "webhooks", "error"),
    tile("errors", report.errors, "errors", "error"),
    tile("warnings", report.warnings, "warnings", "warning"));
  // With no entry of the component, as in etcd's log alone, zeros would read as good news.
  byId("coverage").hidden = report.entries === 0;
  if (report.entries === 0) byId("tiles").replaceChildren();
}

function drawTimeline() {
  /** @param {Bucket} b */
  const slow = (b) => sum(Object.values(b.slow));
  const mostSlow = Math.max(0, ...buckets.map(slow));
  const mostProblems = Math.max(0, ...buckets.map((b) => b.errors + b.warnings));
  /** @param {string} colour @param {number} n @param {number} most */
  const bar = (colour, n, most) => n > 0 && sized(element("i", `fill ${colour}`), "height", n / most);
  section("buckets", buckets.map((b) => {
    const column = element("div", "bucket",
      element("div", "above", ...CAUSES.map((cause) => bar(cause, b.slow[cause], mostSlow))),
      element("div", "below", bar("error", b.errors, mostProblems), bar("warning", b.warnings, mostProblems)));
    column.title = [clock(b.start, 1), ...Object.entries(b.slow).map(([cause, n]) => `${number(n)} slow: ${cause}`),
      `${number(b.failed)} with 5xx or 429`, plural(b.errors, "error"), plural(b.warnings, "warning"), `${number(b.entries)} logged`].join("\n");
    return column;
  }));
  if (!buckets.length) return;

  const from = Date.parse(buckets[0].start), length = buckets.length * report.bucket_seconds * 1000;
  const starts = report.starts.filter((start) => start.time);
  fill(byId("starts"), ...starts.map((start) => sized(element("i", "start"), "left", (Date.parse(start.time) - from) / length)));
  const ticks = new Set([0, 1, 2, 3, 4].map((n) => Math.round((n * (buckets.length - 1)) / 4)));
  fill(byId("axis"), ...[...ticks].map((i) => element("span", "", clock(buckets[i].start, report.bucket_seconds < 1 ? 1 : 0))));
  fill(byId("timeline-hint"), `${duration(report.bucket_seconds)} a bar · drag to filter the requests`);
  fill(byId("legend"),
    mostSlow > 0 && element("span", "", `Above: slow, up to ${number(mostSlow)}`), ...report.causes.map((c) => tag(c.cause, c.cause)),
    mostProblems > 0 && element("span", "", `Below: up to ${number(mostProblems)}`), tag("error", "errors"), tag("warning", "warnings"),
    starts.length > 0 && element("span", "", "┆ process start"));
  listenToTimeline();
}

function listenToTimeline() {
  const area = byId("buckets");
  let anchor = 0;
  /** @param {PointerEvent} event */
  const bucketAt = (event) => {
    const box = area.getBoundingClientRect();
    return Math.min(Math.max(Math.floor(((event.clientX - box.left) / box.width) * buckets.length), 0), buckets.length - 1);
  };
  /** @param {PointerEvent} event */
  const choose = (event) => {
    filter.buckets = [Math.min(anchor, bucketAt(event)), Math.max(anchor, bucketAt(event))];
    filter.stall = null;
    applyFilter();
  };
  area.addEventListener("pointerdown", (event) => {
    anchor = bucketAt(event);
    area.setPointerCapture(event.pointerId);
    choose(event);
  });
  area.addEventListener("pointermove", (event) => area.hasPointerCapture(event.pointerId) && choose(event));
}

function drawStalls() {
  const part = report.stall_count > report.stalls.length ? `the worst ${report.stalls.length} of ${number(report.stall_count)}` : "worst first";
  fill(byId("stalls-hint"), `slow requests that overlap and share a cause, ${part}`);
  section("stalls", report.stalls.map((/** @type {Stall} */ stall) => {
    const size = [stall.requests && plural(stall.requests, "request"), stall.unattached_blocks && plural(stall.unattached_blocks, "block")];
    const choose = () => {
      Object.assign(filter, { stall: filter.stall === stall ? null : stall, buckets: null });
      applyFilter();
    };
    return button(`stall ${stall.cause}`, choose,
      element("span", "split", clipped("b", `${stall.cause} · ${size.filter(Boolean).join(" + ")}`), element("b", "", duration(stall.seconds))),
      clipped("small", `${clock(stall.start, 2)} to ${clock(stall.end, 2)}`),
      clipped("span", (stall.during && `during the ${stall.during} stall: `) + listed(stall.webhooks.length ? stall.webhooks : stall.operations)),
      clipped("small", listed(stall.clients)));
  }));
}

/** @param {string} id @param {"client" | "resource" | "webhook"} key @param {Share[]} shares */
function drawShares(id, key, shares) {
  section(id, shares.map((share) => {
    const choose = () => {
      filter = { ...noFilter(), share: { key, name: share.name } };
      search.value = "";
      applyFilter();
      byId("requests-section").scrollIntoView();
    };
    const parts = CAUSES.map((cause) => cause in share.causes && sized(element("i", `fill ${cause}`), "width", share.causes[cause] / share.requests));
    return button("share", choose,
      element("span", "split", element("span", "name", share.name), element("small", "", `${number(share.requests)} · ${duration(share.seconds)}`)),
      sized(element("span", "stack", ...parts), "width", share.seconds / shares[0].seconds));
  }));
}

function drawTables() {
  table("webhooks", ["Webhook", "Failed open", "Failed closed", "Rejected", "Why"], report.webhooks.map((w) =>
    [element("b", "", w.name), number(w.failed_open), number(w.failed_closed), number(w.rejected), listed(w.error_types) || plural(w.error_lines, "error line")]));
  table("failures", ["Count", "Status", "Request", "Client"], report.failures.map((f) =>
    [number(f.count), tag(f.status === 429 ? "warning" : "error", String(f.status)), f.request, f.client]));
  table("problems", ["Count", "Severity", "Event or source", "First", "Last", "Example"], report.problems.map((p) =>
    [number(p.count), p.harmless ? tag("unknown", `${p.severity} · harmless`) : tag(severityColour(p.severity), p.severity),
      element("div", "", element("b", "", p.event || p.source), element("div", "", element("small", "", listed(p.error_types)))),
      clock(p.first), clock(p.last), p.example]));
}

// The requests.

/** @param {Trace} trace */
const hasFailed = (trace) => trace.status >= 500 || trace.status === 429;

/** @param {Trace} trace */
function matches(trace) {
  const start = Date.parse(trace.start), end = start + trace.seconds * 1000;
  const { causes, failed, stall, buckets: range, share } = filter;
  if (causes.size && !(trace.slow && causes.has(trace.cause))) return false;
  if (failed && !hasFailed(trace)) return false;
  if (share && (trace[share.key] || "(not logged)") !== share.name) return false;
  // Date.parse drops what is below a millisecond.
  if (stall && !(trace.slow && trace.cause === stall.cause && start >= Date.parse(stall.start) && end <= Date.parse(stall.end) + 1)) return false;
  if (range && (end + 1 < Date.parse(buckets[range[0]].start) || start >= Date.parse(buckets[range[1]].start) + report.bucket_seconds * 1000)) return false;
  const text = [trace.name, trace.cause, trace.client, trace.user_agent, trace.address, trace.path, trace.webhook, trace.audit_id, trace.trace_id, trace.status || ""]
    .join(" ").toLowerCase();
  return search.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

function drawFilters() {
  /** @param {string} colour @param {string} label @param {number} n @param {() => boolean} toggle */
  const chip = (colour, label, n, toggle) => {
    const made = button(`chip ${colour}`, () => {
      press(made, toggle());
      applyFilter();
    }, tag(colour, `${label} · ${number(n)}`));
    return n > 0 && made;
  };
  fill(byId("chips"),
    ...CAUSES.map((cause) => chip(cause, cause, traces.filter((t) => t.slow && t.cause === cause).length,
      () => !filter.causes.delete(cause) && Boolean(filter.causes.add(cause)))),
    chip("error", "5xx or 429", traces.filter(hasFailed).length, () => (filter.failed = !filter.failed)));
}

function applyFilter() {
  const shown = traces.filter(matches);
  if (order.value === "time") shown.sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  const { causes, failed, stall, buckets: range, share } = filter;
  byId("clear").hidden = !(causes.size || failed || stall || range || share || search.value);
  if (!causes.size && !failed) for (const chip of byId("chips").children) press(chip, false);
  [...byId("stalls").children].forEach((card, i) => press(card, report.stalls[i] === stall));
  [...byId("buckets").children].forEach((column, i) => column.classList.toggle("chosen", range !== null && i >= range[0] && i <= range[1]));

  const allKept = traces.filter((t) => t.slow).length >= report.slow_requests + report.unattached_blocks &&
    traces.filter(hasFailed).length >= report.failed_requests + report.throttled_requests;
  fill(byId("shown"), `${shown.length} of ${allKept ? traces.length : `the longest ${traces.length}, which are all that this page holds`}`,
    share !== null && ` · ${share.key} ${share.name}`);
  if (!selected || !shown.includes(selected)) selected = shown[0];
  const longest = Math.max(0.001, ...shown.map((t) => t.seconds));
  fill(byId("traces"), ...shown.map((trace) => traceRow(trace, longest)));
  drawTrace();
}

/** @param {Trace} trace @param {number} longest */
function traceRow(trace, longest) {
  const choose = () => {
    selected = trace;
    for (const other of byId("traces").children) press(other, other === row);
    drawTrace();
  };
  const row = button(`row ${trace.slow ? trace.cause : "error"}`, choose,
    element("span", "split", clipped("b", trace.name),
      element("span", "", hasFailed(trace) && element("b", "alarm error", `${trace.status} · `), duration(trace.seconds))),
    element("span", "split", element("small", "name", trace.unattached ? "unattached block" : trace.client), element("small", "", clock(trace.start, 2))),
    sized(element("i", "fill"), "width", trace.seconds / longest));
  press(row, trace === selected);
  return row;
}

function drawTrace() {
  const trace = selected;
  if (!trace) {
    fill(byId("trace"), element("p", "muted", "No request on this page matches the filters."));
    return;
  }
  const facts = [["Started", clock(trace.start, 3)], ["Status", trace.status ? String(trace.status) : ""], ["Client", trace.client],
    ["Address", trace.address], ["Path", trace.path], ["User agent", trace.user_agent], ["Webhook", trace.webhook],
    ["Audit id", trace.audit_id], ["Trace id", trace.trace_id]].filter(([, value]) => value);
  /** @param {string} text */
  const remark = (text) => element("p", "muted", text);
  fill(byId("trace"),
    element("div", "split", element("h3", "", `${trace.name} · ${duration(trace.seconds)}`), trace.slow && tag(trace.cause, `cause: ${trace.cause}`)),
    trace.unattached && remark("No request claims this block: it is background work, or part of a request that the log does not link it to."),
    trace.incomplete && remark("A block of this trace is cut short in the log."),
    element("dl", "", ...facts.flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)])),
    element("h4", "", "Waterfall"), ...waterfall(trace),
    trace.spans.some((span) => span.end_estimated) && element("small", "", "~ The log does not show exactly when this span ended."),
    trace.spans_left_out > 0 && remark(`${plural(trace.spans_left_out, "span")} not kept.`),
    element("h4", "", "Log entries"), ...trace.entries.map((entry) => element("pre", severityColour(entry.severity), entry.text)),
    trace.entries_left_out > 0 && remark(`${number(trace.entries_left_out)} more not kept.`));
}

/** @param {Trace} trace */
function waterfall(trace) {
  const from = Math.min(0, ...trace.spans.map((span) => span.offset_seconds));
  const length = Math.max(trace.seconds, ...trace.spans.map((span) => span.offset_seconds + span.seconds)) - from || 1;
  return trace.spans.map((span) => {
    const name = element("div", "", clipped(span.depth ? "span" : "b", span.name), span.detail !== "" && element("small", "", span.detail),
      span.failed && element("small", "alarm error", span.error || "failed"));
    name.style.paddingLeft = `${14 * Math.min(span.depth, 8)}px`;
    const colour = span.failed ? "error" : span.layer || "unknown";
    const bar = element("i", `fill ${colour}${span.type === "step" ? " step" : ""}${span.end_estimated ? " estimated" : ""}`);
    bar.title = `${span.type}, from ${duration(span.offset_seconds - from)}`;
    sized(sized(bar, "left", (span.offset_seconds - from) / length), "width", span.seconds / length);
    return element("div", "span", name, element("div", "track", bar), element("span", "", (span.end_estimated ? "~" : "") + duration(span.seconds)));
  });
}

function listenToFilters() {
  search.addEventListener("input", applyFilter);
  order.addEventListener("change", applyFilter);
  byId("clear").addEventListener("click", () => {
    filter = noFilter();
    search.value = "";
    applyFilter();
  });
  byId("traces").addEventListener("keydown", (event) => {
    const row = /** @type {HTMLElement} */ (event.target);
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
      next.click();
    }
  });
}

drawHeader();
section("incidents", report.incidents.map(incidentCard));
drawTimeline();
drawStalls();
drawShares("clients", "client", report.clients);
drawShares("resources", "resource", report.resources);
drawShares("slow-webhooks", "webhook", report.slow_webhooks);
drawTables();
drawFilters();
listenToFilters();
applyFilter();
byId("requests-section").hidden = traces.length === 0;

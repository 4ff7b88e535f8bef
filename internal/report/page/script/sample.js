// Which kinds of request the page holds only some of. A count of those never stands without a word of that.

/** How many the report counts of each value of the filter "kind". @type {Map<string, number>} */
const kindTotals = new Map([
  ["slow", report.slow_requests + report.unattached_blocks],
  ...report.causes.map((/** @type {Cause} */ one) => [one.cause, one.requests + one.unattached_blocks]),
  ["failed", report.failed_requests + report.throttled_requests],
  ["refused", activity.refused_requests],
  ["webhook-failure", activity.webhook_requests],
]);

/** The kinds of which the page holds some, but not all. */
const sampledKinds = new Set([...KINDS].filter(([value, kind]) => {
  const held = traces.filter(kind.matches).length;
  return held > 0 && held < (kindTotals.get(value) ?? 0);
}).map(([value]) => value));

/** Fast requests with other 4xx do not count here, because they are never all kept. */
const holdsAllRequests = [...sampledKinds].every((kind) => kind === "refused");

/** Reports whether some requests may stand for more than the page holds. @param {Trace[]} some */
const isSample = (some) => [...KINDS].some(([value, kind]) => sampledKinds.has(value) && some.some(kind.matches));

/** Returns what follows a count of some requests, if they are a sample. @param {Trace[]} some */
const sampleMark = (some) => (isSample(some) ? " (a sample)" : "");

/** Returns what follows a count of one kind, if the page holds a sample of it. @param {string} kind */
const sampleMarkOfKind = (kind) => (sampledKinds.has(kind) ? ` (a sample of ${number(kindTotals.get(kind) ?? 0)})` : "");

/** Says in sentences what the list of requests lacks. */
function whatIsSampled() {
  return [
    holdsAllRequests ? "" : "The log has more: this page holds the longest, and some of each incident, stall and kind of failure.",
    sampledKinds.has("refused") ? `Of ${plural(activity.refused_requests, "request")} with other 4xx, only a sample is listed.` : "",
  ].filter(Boolean).join(" ");
}

// What each filter means. Every count that can be clicked comes from these same tests, so it is what its click shows.

/** Log entries count as near a stall from this long before it to this long after. */
const NEAR_STALL = 30 * SECOND;

/** @param {Trace} trace */
const hasWebhookFailure = (trace) => trace.webhooks.some((call) => call.outcome !== "") || trace.webhookMessages.length > 0;

/** The values of the filter "kind". @type {Map<string, {label: string, colour: string, matches: (trace: Trace) => boolean}>} */
const KINDS = new Map([
  ["slow", { label: "slow", colour: "accent", matches: (trace) => trace.slow }],
  ...CAUSES.map((cause) => /** @type {const} */ ([cause, { label: cause, colour: cause, matches: (/** @type {Trace} */ trace) => trace.slow && trace.cause === cause }])),
  ["failed", { label: "5xx or 429", colour: "error", matches: hasFailed }],
  ["refused", { label: "other 4xx", colour: "warning", matches: (trace) => trace.status >= 400 && !hasFailed(trace) }],
  ["webhook-failure", { label: "webhook failed or rejected", colour: "warning", matches: hasWebhookFailure }],
]);

/** An unattached block is no request, so it counts for no client or resource. @param {Trace} trace @param {"client" | "resource"} key */
const nameOf = (trace, key) => (trace.unattached ? "" : trace[key] || NOT_LOGGED);

/** @param {Trace} trace @param {Stall & Period} stall */
const isInStall = (trace, stall) => trace.slow && trace.cause === stall.cause && trace.began >= stall.from && trace.at < stall.to;

/**
 * @typedef {object} Filter
 * @property {string} name
 * @property {(value: string) => (trace: Trace) => boolean} test
 * @property {(value: string) => string} [describe] Without it, the value is shown as it is.
 * @property {(value: string) => boolean} [accepts] Without it, any value is valid.
 */

/** @type {Record<string, Filter>} */
const FILTERS = {
  time: {
    name: "time",
    accepts: (value) => decodePeriod(value) !== null,
    describe: (value) => periodInWords(/** @type {Period} */ (decodePeriod(value))),
    test: (value) => {
      const period = /** @type {Period} */ (decodePeriod(value));
      return (trace) => contains(period, trace.at);
    },
  },
  stall: {
    name: "stall",
    accepts: (value) => stalls[Number(value)] !== undefined,
    describe: (value) => `${stalls[Number(value)].cause}, at ${clock(stalls[Number(value)].from)}`,
    test: (value) => (trace) => isInStall(trace, stalls[Number(value)]),
  },
  kind: {
    name: "kind",
    accepts: (value) => KINDS.has(value),
    describe: (value) => (CAUSES.includes(value) ? `slow, cause ${value}` : (KINDS.get(value)?.label ?? "")),
    test: (value) => (trace) => KINDS.get(value)?.matches(trace) ?? false,
  },
  client: { name: "client", test: (value) => (trace) => nameOf(trace, "client") === value },
  caller: { name: "caller", test: (value) => (trace) => trace.caller === value },
  resource: { name: "resource", test: (value) => (trace) => nameOf(trace, "resource") === value },
  webhook: { name: "webhook", test: (value) => (trace) => trace.webhooks.some((call) => call.name === value) },
  status: { name: "status", test: (value) => (trace) => String(trace.status) === value },
  operation: { name: "request", test: (value) => (trace) => trace.name === value },
  search: { name: "search", test: searchTest },
};

const ALL_FILTERS = Object.keys(FILTERS);

const activeFilters = () => ALL_FILTERS.filter((key) => key in view);

/** Returns the requests that the list would show after some changes to the view. @param {View} changes */
function tracesWith(changes = {}) {
  const changed = viewWith(changes);
  const tests = ALL_FILTERS.filter((key) => key in changed).map((key) => FILTERS[key].test(changed[key]));
  return traces.filter((trace) => tests.every((test) => test(trace)));
}

/** Drops what is pasted along with a word: quotes, a comma, or the key before an id. @param {string} search */
function searchWords(search) {
  const text = search.toLowerCase();
  const id = /\b[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b/.exec(text);
  if (id) return [id[0]];
  const withoutKey = text.replace(/^\W*(audit|trace)[-_ ]?id\W*[:=]/, "");
  return withoutKey.split(/\s+/).map((word) => word.replace(/^[\\"'`“”‘’]+|[\\"'`“”‘’,;]+$/g, "")).filter(Boolean);
}

/** @param {string} search @returns {(trace: Trace) => boolean} */
function searchTest(search) {
  const words = searchWords(search);
  const phrase = words.join(" ");
  // A number such as a status is in nearly every entry's times and ids.
  const searchesEntries = /\D/.test(phrase);
  return (trace) => words.every((word) => trace.searchText.includes(word)) || (searchesEntries && trace.entryText.includes(phrase));
}

/** The filters that log entries follow. The others are about requests. */
const MESSAGE_FILTERS = ["time", "stall", "webhook", "search"];

/** Returns the messages that would be shown after some changes to the view. @param {Message[]} all @param {View} changes */
function messagesWith(all, changes = {}) {
  const changed = viewWith(changes);
  const time = decodePeriod(changed.time);
  const nearStall = changed.stall ? widened(stalls[Number(changed.stall)], NEAR_STALL) : null;
  const words = searchWords(changed.search ?? "");
  return all
    .filter((message) => !time || contains(time, message.at))
    .filter((message) => !nearStall || overlaps(nearStall, { from: message.at, to: message.until + 1 }))
    .filter((message) => !changed.webhook || message.webhook === changed.webhook)
    .filter((message) => words.every((word) => message.searchText.includes(word)));
}

/** @param {Message[]} some */
const entryCount = (some) => sum(some.map((message) => message.count));

// The report's data, with its times read and its text made ready for searching.

const CAUSES = ["etcd", "webhook", "cache", "response", "queue", "auth", "unknown"];
const NOT_LOGGED = "(not logged)";

/** @param {string} id */
const readData = (id) => JSON.parse(byId(id).textContent);

const report = readData("report-data");
const activity = readData("activity-data");

/** @type {Incident[]} */
const incidents = report.incidents;
/** @type {Slice[]} */
const slices = (activity.slices ?? []).map((/** @type {WrittenSlice} */ slice) => ({ ...slice, at: instant(slice.start) }));
/** @type {Message[]} */
const messages = (activity.messages ?? []).map(readMessage);
/** @type {Message[]} */
const etcdEvents = (activity.etcd_events ?? []).map(readMessage);
const messagesByWebhook = groupBy(messages, (message) => message.webhook);
const traces = readTraces(readData("trace-data"));
/** @type {(Stall & Period)[]} */
const stalls = report.stalls.map((/** @type {Stall} */ stall) => ({ ...stall, ...periodOf(stall) }));

/** Every time at which something was logged, in order. */
const moments = [
  ...[...slices, ...messages, ...etcdEvents].map((item) => item.at),
  ...incidents.flatMap((incident) => [instant(incident.start), instant(incident.end)]),
].filter((at) => !Number.isNaN(at)).sort((a, b) => a - b);

const hasSeveralDays = moments.length > 0 && !isSameDay(moments[0], moments[moments.length - 1]);
/** The shortest stretch of time that the data can tell apart. */
const resolution = Math.round(Math.max(activity.slice_seconds, activity.message_seconds, 0.1) * SECOND);

/** @param {Trace} trace */
function hasFailed(trace) {
  return trace.status >= 500 || trace.status === 429;
}

/** @template Item, Key @param {Item[]} items @param {(item: Item) => Key} keyOf @returns {Map<Key, Item[]>} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** @param {WrittenMessage} message @returns {Message} */
function readMessage(message) {
  const texts = [message.text, message.event, message.webhook, inWords(message.error_type), report.problems[message.problem]?.source];
  return { ...message, at: instant(message.first), until: instant(message.last), searchText: texts.join(" ").toLowerCase() };
}

/** @param {WrittenTrace[]} written */
function readTraces(written) {
  // A client can send the same audit id twice, so the id alone does not always name one request.
  const uses = new Map();
  return written.map((trace) => {
    const use = (uses.get(trace.trace_id) ?? 0) + 1;
    uses.set(trace.trace_id, use);
    return readTrace(trace, use === 1 ? trace.trace_id : `${trace.trace_id}.${use}`);
  });
}

/** @param {WrittenTrace} trace @param {string} key @returns {Trace} */
function readTrace(trace, key) {
  const began = instant(trace.start);
  const at = instant(trace.end);
  // The line that says why a webhook failed has no audit id. Only the webhook's name and the time link it to a request.
  const webhookMessages = trace.webhooks
    .flatMap((call) => messagesByWebhook.get(call.name) ?? [])
    .filter((message) => message.until >= began && message.at <= at + 1);
  const texts = [
    trace.name, trace.slow ? trace.cause : "", trace.client, trace.caller, trace.user_agent, trace.address, trace.path,
    trace.audit_id, trace.trace_id, trace.status || "", trace.message,
    ...trace.webhooks.map((call) => `${call.name} ${inWords(call.outcome)}`),
    ...trace.spans.map((span) => span.error),
  ];
  const entryText = [...trace.entries, ...webhookMessages].map((entry) => entry.text).join("\n").toLowerCase();
  return { ...trace, key, began, at, webhookMessages, searchText: texts.join(" ").toLowerCase(), entryText };
}

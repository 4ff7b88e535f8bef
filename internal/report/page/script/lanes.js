// What each lane of the timeline counts. A lane that the logs given cannot fill says what to add.

const NAMED_CLIENTS = 5;

/** The first pattern that matches an event gives its class. */
const ETCD_CLASSES = [
  { label: "disk", colour: "error", pattern: /\.(disk|heartbeat|server\.overloaded)/ },
  { label: "leader and peers", colour: "webhook", pattern: /\.(leader|election|peer)\./ },
  { label: "slow operations", colour: "etcd", pattern: /\.(slow|stale|trace)$/ },
  { label: "quota and alarms", colour: "queue", pattern: /\.(quota|alarm)\./ },
  { label: "maintenance", colour: "response", pattern: /\.(compaction|defragmentation)\./ },
  { label: "other", colour: "unknown", pattern: /./ },
];

const NONE_MATCHES = "None matches the command's filters.";
const NO_REQUESTS = isNarrowed ? NONE_MATCHES : "None in this time.";
const NO_ENTRIES = filtering.narrows_time ? NONE_MATCHES : "None in this time.";

/** Returns the text of a lane that the report cannot fill. @param {string} whatToAdd */
function missingLane(whatToAdd) {
  const { title, advice } = whyMissing(whatToAdd);
  return `${title}. ${advice}.`;
}

/** @param {Slice[]} shown */
function whyNoLoad(shown) {
  if (!showsAllRequests) return missingLane(`${ADD_AUDIT_LOG}, which shows every request`);
  return shown.some((slice) => slice.calls) ? "No request took any time here." : NO_REQUESTS;
}

/** A storm of short calls hardly shows in the time in flight, which says little where nothing was slow. */
function loadMeasure() {
  if (view.load === "calls" || view.load === "seconds") return view.load;
  const isStormOfCalls = /^(client\.retry_loop|authentication\.)/.test(incidents[0]?.kind ?? "");
  return isStormOfCalls || report.slow_requests === 0 ? "calls" : "seconds";
}

/** @template Item @param {string} label @param {string} colour @param {Item[][]} columns @param {(item: Item) => number | undefined} valueOf @returns {Series} */
function series(label, colour, columns, valueOf) {
  return { label, colour, values: columns.map((items) => sum(items.map((item) => valueOf(item) ?? 0))) };
}

/** Returns the indexes of the clients to name: the culprits, then the heaviest. @param {Slice[]} shown @param {"calls" | "seconds"} measure @param {Set<string>} culprits */
function clientsToName(shown, measure, culprits) {
  const loads = groupBy(shown.flatMap((slice) => slice.clients ?? []), (load) => load.client);
  return [...loads]
    .map(([client, parts]) => ({ client, isCulprit: culprits.has(activity.clients[client]), total: sum(parts.map((load) => load[measure])) }))
    .sort((a, b) => Number(b.isCulprit) - Number(a.isCulprit) || b.total - a.total)
    .slice(0, NAMED_CLIENTS);
}

/** @param {Scale} scale @param {Slice[][]} columns @returns {Lane} */
function loadLane(scale, columns) {
  const measure = loadMeasure();
  const stepSeconds = scale.step / SECOND;
  const culprits = new Set(incidents.flatMap((incident) => incident.culprits).filter((c) => c.type === "client").map((c) => c.name));
  const named = clientsToName(columns.flat(), measure, culprits).map(({ client, isCulprit }, rank) => {
    const label = shortClient(activity.clients[client]) + (isCulprit ? " (culprit)" : "");
    const colour = isCulprit && rank === 0 ? "error" : `client-${rank}`;
    return series(label, colour, columns, (slice) => (slice.clients?.find((load) => load.client === client)?.[measure] ?? 0) / stepSeconds);
  });
  const others = series("others", "rest", columns, (slice) => (slice[measure] ?? 0) / stepSeconds);
  // Sums of seconds are rounded to a microsecond, which must not pass for another client.
  others.values = others.values.map((all, i) => all - sum(named.map((one) => one.values[i]))).map((rest) => (rest > 0.001 ? rest : 0));
  return {
    id: "load", title: "Load by client", height: 84, series: [...named, others],
    format: (value) => `${roughly(value)} ${measure === "calls" ? "a second" : "in flight"}`,
    whenEmpty: whyNoLoad(columns.flat()),
  };
}

/** @param {Slice[][]} columns @returns {Lane} */
function slowLane(columns) {
  return {
    id: "slow", title: "Slow requests", height: 56, format: number,
    series: CAUSES.map((cause) => series(cause, cause, columns, (slice) => slice.slow?.[cause])),
    whenEmpty: showsSlowRequests ? NO_REQUESTS : missingLane(`${ADD_AUDIT_LOG}, or run the apiserver with -v=2`),
  };
}

/** @param {Slice[][]} columns @returns {Lane} */
function failedLane(columns) {
  return {
    id: "failed", title: "Failed requests", height: 30, format: number,
    series: [series("5xx or 429", "error", columns, (slice) => slice.failed)],
    whenEmpty: showsAllRequests ? NO_REQUESTS : missingLane(`${ADD_AUDIT_LOG}, which shows each request's status`),
  };
}

/** @param {Message} message */
function messageClass(message) {
  if (report.problems[message.problem]?.harmless) return "unknown";
  return message.severity === "WARN" ? "warning" : "error";
}

/** @param {Message[][]} columns @returns {Lane} */
function problemLane(columns) {
  const classes = [["errors", "error"], ["warnings", "warning"], ["harmless", "unknown"]];
  return {
    id: "problems", title: "Errors and warnings", height: 34, format: number,
    series: classes.map(([label, colour]) => series(label, colour, columns, (message) => (messageClass(message) === colour ? message.count : 0))),
    whenEmpty: hasServerLog ? NO_ENTRIES : missingLane(ADD_SERVER_LOG),
  };
}

/** @param {Message[][]} columns @returns {Lane} */
function etcdLane(columns) {
  /** @param {Message} message */
  const classOf = (message) => ETCD_CLASSES.find(({ pattern }) => pattern.test(message.event || "other"));
  return {
    id: "etcd", title: "etcd's events", height: 34, format: number,
    series: ETCD_CLASSES.map((one) => series(one.label, one.colour, columns, (message) => (classOf(message) === one ? message.count : 0))),
    whenEmpty: hasEtcdLog ? NO_ENTRIES : "Not logged. Add etcd's log.",
  };
}

/** @param {Scale} scale @returns {Lane[]} */
function makeLanes(scale) {
  const sliceColumns = byColumn(scale, slices);
  const lanes = [
    loadLane(scale, sliceColumns), slowLane(sliceColumns), failedLane(sliceColumns),
    problemLane(byColumn(scale, messages)), etcdLane(byColumn(scale, etcdEvents)),
  ];
  return lanes.map((lane) => ({ ...lane, series: lane.series.filter((one) => one.values.some((value) => value > 0)) }));
}

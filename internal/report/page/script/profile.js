// The profile of all requests: one table for each question, folded to its title and its first row's subject. docs/report.md has the keys.

/**
 * @typedef {Record<string, any>} Row A row of one of the profile's lists.
 * @typedef {{title: string, isFigure: boolean, cell: (row: Row) => Child}} TableColumn
 * @typedef {{id?: string, title: string, rows: Row[], columns: TableColumn[], lead?: string, isOpen?: boolean}} Question
 */

/** @param {string} title @param {(row: Row) => Child} cell @returns {TableColumn} */
const textColumn = (title, cell) => ({ title, cell, isFigure: false });

/** @param {string} title @param {(row: Row) => string} cell @returns {TableColumn} */
const figureColumn = (title, cell) => ({ title, cell, isFigure: true });

/** @param {string} title @param {string} key */
const countColumn = (title, key) => figureColumn(title, (row) => number(row[key]));

const CLIENT_COLUMN = textColumn("Client", (row) => row.client || NOT_LOGGED);
const RESOURCE_COLUMN = textColumn("Resource", (row) => row.resource);
const CALL_COLUMN = textColumn("Request", (row) => [row.verb, row.resource].filter(Boolean).join(" "));
const FIGURE_COLUMNS = [
  countColumn("Requests", "count"),
  figureColumn("Time", (row) => duration(row.seconds)),
  figureColumn("Share of time", (row) => percent(row.seconds, report.profile.seconds)),
  figureColumn("p50", (row) => duration(row.p50_seconds)),
  figureColumn("p99", (row) => duration(row.p99_seconds)),
];

/** The two periods can differ in length, so they are compared by their rates. @param {Row} comparison @returns {Question[]} */
function comparisonQuestions(comparison) {
  /** @param {"before" | "during"} when */
  const lengthOf = (when) => (Date.parse(comparison[when].end) - Date.parse(comparison[when].start)) / SECOND;
  if (!(lengthOf("during") > 0)) return [];
  const hasBefore = comparison.before.count > 0 && lengthOf("before") > 0;
  /** @param {string} title @param {(figures: Row, seconds: number) => string} write */
  const changeColumn = (title, write) => figureColumn(title, (row) => {
    const during = write(row.during, lengthOf("during"));
    return hasBefore ? `${write(row.before, lengthOf("before"))} → ${during}` : during;
  });
  const columns = [
    changeColumn("Requests a second", (figures, seconds) => roughly(figures.count / seconds)),
    changeColumn("In flight", (figures, seconds) => roughly(figures.seconds / seconds)),
    changeColumn("p99", (figures) => (figures.seconds > 0 ? duration(figures.p99_seconds) : "none")),
  ];
  const incident = incidents[comparison.incident];
  const when = `${hasBefore ? "before and during" : "during"} ${incident.kind}`;
  const lead = incidentTime(incident);
  /** @type {Row[]} */
  const clients = comparison.clients;
  const onlyFrequent = comparison.callers.filter((/** @type {Row} */ caller) => !clients.some((row) => row.client === caller.client));
  return [
    {
      id: `clients-of-incident-${comparison.incident}`, title: `Clients ${when}`, lead, isOpen: comparison.incident === 0,
      rows: [...clients, ...onlyFrequent], columns: [CLIENT_COLUMN, ...columns],
    },
    { title: `Calls ${when}`, lead, rows: comparison.calls, columns: [CLIENT_COLUMN, CALL_COLUMN, ...columns] },
  ];
}

/** @param {Row} list */
function listForm(list) {
  const scope = list.scope === "cluster" ? "whole cluster" : "one namespace";
  return [scope, list.has_limit ? "paged" : "no limit", list.has_selector ? "selector" : "no selector", `version ${inWords(list.resource_version)}`].join(", ");
}

/** @param {Row} profile @returns {Question[]} */
function loadQuestions(profile) {
  const clientColumns = [CLIENT_COLUMN, ...FIGURE_COLUMNS, countColumn("Addresses", "addresses")];
  const namespaceColumn = textColumn("Namespace", (row) => row.namespace || "(none)");
  return [
    { title: "Who holds the server longest", rows: profile.clients, columns: clientColumns, isOpen: profile.incidents.length === 0 },
    { title: "Who calls most", rows: profile.callers, columns: clientColumns },
    { title: "The costliest calls", rows: profile.calls, columns: [CLIENT_COLUMN, CALL_COLUMN, ...FIGURE_COLUMNS] },
    {
      title: "Costly LISTs", rows: profile.lists,
      columns: [CLIENT_COLUMN, RESOURCE_COLUMN, textColumn("Form", listForm), textColumn("Served by", (row) => row.served_by), ...FIGURE_COLUMNS],
    },
    { title: "Namespaces", rows: profile.namespaces, columns: [namespaceColumn, ...FIGURE_COLUMNS] },
    { title: "Servers", rows: profile.servers.length > 1 ? profile.servers : [], columns: [textColumn("Server", (row) => row.server), ...FIGURE_COLUMNS] },
  ];
}

/** @param {Row} profile @returns {Question[]} */
function habitQuestions(profile) {
  const requests = countColumn("Requests", "count");
  const objectColumn = textColumn("Object", (row) => [row.resource, row.namespace, row.name].filter(Boolean).join("/"));
  return [
    { title: "Calls that repeat", rows: profile.repeats, columns: [CLIENT_COLUMN, textColumn("Request", (row) => `${row.verb} ${row.uri}`), requests] },
    { title: "Objects written most", rows: profile.hot_objects, columns: [objectColumn, countColumn("Writes", "writes"), countColumn("Conflicts", "conflicts")] },
    {
      title: "Who creates more than it deletes", rows: profile.growth,
      columns: [CLIENT_COLUMN, RESOURCE_COLUMN, countColumn("Created", "created"), countColumn("Deleted", "deleted")],
    },
    {
      title: "Who opens watches", rows: profile.watches,
      columns: [CLIENT_COLUMN, RESOURCE_COLUMN, countColumn("Watches", "count"), figureColumn("Mean length", (row) => duration(row.mean_seconds))],
    },
    { title: "Who gets 4xx", rows: profile.refusals, columns: [CLIENT_COLUMN, figureColumn("Status", (row) => String(row.status)), requests] },
    {
      title: "Deprecated APIs", rows: profile.deprecated,
      columns: [CLIENT_COLUMN, textColumn("API", (row) => `${row.api_version} ${row.resource}`),
        textColumn("Removed in", (row) => row.removed_release || "no release yet"), requests],
    },
  ];
}

/** @param {Row} objective @returns {Question} */
function objectiveQuestion(objective) {
  return {
    title: "Misses of the latency objective", rows: objective.misses,
    columns: [CALL_COLUMN, textColumn("5 minutes from", (row) => clock(instant(row.start))), figureColumn("Limit", (row) => duration(row.limit_seconds)),
      countColumn("Requests", "count"), countColumn("Over the limit", "over_limit")],
  };
}

/** @param {Row} log @returns {Question[]} */
function auditLogQuestions(log) {
  const sizeColumns = [figureColumn("Size", (row) => size(row.bytes)), figureColumn("Share", (row) => percent(row.bytes, log.bytes))];
  return [
    {
      title: "What fills the audit log", lead: `${plural(log.events, "event")}, ${size(log.bytes)}`, rows: log.writers,
      columns: [CLIENT_COLUMN, CALL_COLUMN, countColumn("Events", "events"), ...sizeColumns],
    },
    {
      title: "Audit policy rules that would save most", lead: "they overlap, so the savings do not add up", rows: log.savings,
      columns: [textColumn("Rule", (row) => copyableText(row.rule, "rule")), ...sizeColumns],
    },
  ];
}

/** @param {Question} question */
function questionElement({ id, title, rows, columns, lead, isOpen }) {
  /** @param {string} name @param {(column: TableColumn) => Child} content */
  const tableRow = (name, content) => element("tr", "", ...columns.map((column) => element(name, column.isFigure ? "figure" : "", content(column))));
  const table = element("table", "", tableRow("th", (column) => column.title), ...rows.map((row) => tableRow("td", (column) => column.cell(row))));
  const summary = element("summary", "", element("b", "", title), " ", element("small", "", lead ?? columns[0].cell(rows[0])));
  const details = element("details", "", summary, element("div", "table", table));
  if (id) summary.id = id;
  details.toggleAttribute("open", isOpen === true);
  return details;
}

/** @param {Row} objective */
function objectiveSentence({ result, windows, missed_windows: missed }) {
  if (result === "met") return "Kubernetes's latency objective was met.";
  if (result === "missed") return `Kubernetes's latency objective was missed in ${number(missed)} of ${plural(windows, "window")} of 5 minutes.`;
  return "The logs do not show whether Kubernetes's latency objective was met.";
}

function drawProfile() {
  const profile = report.profile;
  // A profile of Trace blocks alone would pass the slow requests off as all of them.
  if (!profile?.count || !slices.some((slice) => slice.calls)) return;
  byId("profile-section").hidden = false;
  const latency = `Half took up to ${duration(profile.p50_seconds)}, and 99 in 100 up to ${duration(profile.p99_seconds)}.`;
  fill(byId("profile-summary"), `${plural(profile.count, "request")}. ${latency} ${objectiveSentence(profile.objective)}`);
  const questions = [
    ...profile.incidents.flatMap(comparisonQuestions), ...loadQuestions(profile), ...habitQuestions(profile),
    objectiveQuestion(profile.objective), ...auditLogQuestions(profile.audit_log),
  ];
  fill(byId("profile"), ...questions.filter((question) => question.rows.length > 0).map(questionElement));
}

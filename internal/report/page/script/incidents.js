// The incidents, which the page opens on. They are drawn once, and no filter changes them.

/** Later incidents are folded to their summary, so that the timeline stays near. */
const UNFOLDED_INCIDENTS = 2;

/** @param {Incident} incident */
function incidentTime(incident) {
  const { from, to } = periodOf(incident);
  if (Number.isNaN(from)) return "no times";
  const length = to - 1 > from ? ` (${duration((to - 1 - from) / SECOND)})` : "";
  return `${fromTo(from, to - 1)} ${report.timezone}${length}`;
}

/** Returns the view of an incident's time, with no other filter and as much calm around it. @param {Incident} incident @returns {View} */
function viewOfIncident(incident) {
  const period = aligned(periodOf(incident), Math.max(resolution, SECOND));
  const around = widened(period, Math.max(period.to - period.from, 10 * SECOND));
  const isWholeLog = around.from <= moments[0] && around.to >= moments[moments.length - 1];
  return { ...without(ALL_FILTERS), time: encodePeriod(period), zoom: isWholeLog ? "" : encodePeriod(around) };
}

/** @param {string} classes @param {View} changes @param {string} target @param {string} label */
function viewButton(classes, changes, target, label) {
  const act = () => {
    changeView(changes);
    goTo(target);
  };
  return button(classes, label, act, label);
}

/** Returns a button to the profile's comparison of clients, if it has one for the incident. @param {Incident} incident */
function comparisonButton(incident) {
  const id = `clients-of-incident-${incidents.indexOf(incident)}`;
  const table = document.getElementById(id)?.closest("details");
  if (!table) return false;
  const show = () => {
    table.open = true;
    goTo(id);
  };
  return button("action show-clients", id, show, "Who called");
}

/** Returns the filters that single out an incident's requests, or null if it can affect any request. @param {Incident} incident @returns {View | null} */
function ownFilters(incident) {
  const [culprit, ...others] = incident.culprits;
  if (/^(authentication|clock)\./.test(incident.kind)) return { status: "401" };
  if (!culprit || others.length > 0) return null;
  if (incident.kind === "client.retry_loop" && culprit.type === "client") return { caller: culprit.name };
  return incident.kind.startsWith("webhook.") && culprit.type === "webhook" ? { webhook: culprit.name } : null;
}

/** Returns a button to an incident's own requests where they can be told apart, else to all of its time. @param {Incident} incident */
function requestsButton(incident) {
  const own = ownFilters(incident);
  const changes = { ...viewOfIncident(incident), ...own };
  const found = tracesWith(changes);
  const isShared = incidents.some((other) => other !== incident && overlaps(periodOf(other), periodOf(incident)));
  const ofTime = isShared ? "of this time, from any incident" : "of this time";
  const label = `${plural(found.length, "request")} ${own ? "of this incident" : ofTime}${sampleMark(found)}`;
  return found.length > 0 && viewButton("action show-requests", changes, "requests-section", label);
}

/** @param {Incident} incident */
function incidentActions(incident) {
  if (!incident.start) return false;
  return element("p", "actions",
    viewButton("action show-time", viewOfIncident(incident), "timeline", "Show on the timeline"),
    requestsButton(incident),
    comparisonButton(incident));
}

/** @param {Incident} incident @param {{type: string, name: string}} culprit */
function culpritLine(incident, culprit) {
  const key = { client: "caller", webhook: "webhook" }[culprit.type];
  const changes = key && incident.start ? { ...viewOfIncident(incident), [key]: culprit.name } : null;
  const found = changes ? tracesWith(changes) : [];
  return element("div", "culprit", `${inWords(culprit.type)} `, element("b", "", culprit.name), " ",
    changes !== null && found.length > 0 &&
      viewButton("link", changes, "requests-section", `see ${number(found.length)} of its requests${sampleMark(found)}`));
}

/** @param {Incident} incident */
function incidentBody(incident) {
  const culprits = incident.culprits.map((culprit) => culpritLine(incident, culprit));
  const affected = incident.affected.map(({ name, nodes, count }) =>
    element("li", "", name, nodes ? ` on ${plural(nodes, "node")}` : "", element("span", "muted", ` ×${number(count)}`)));
  const evidence = incident.evidence.map(({ text, file, line }) =>
    element("li", "", text, " ", file ? element("small", "place", line ? `${file}:${line}` : file) : ""));
  const flowSchema = incident.flow_schema ? copyableManifest(incident.flow_schema, "FlowSchema", "Review it, then give it to kubectl apply.") : false;
  return element("div", "incident-body",
    element("dl", "",
      ...fact("Culprit", culprits.length ? element("div", "", ...culprits) : "The log names none."),
      ...fact("Affected", affected.length > 0 && element("ul", "affected", ...affected)),
      ...fact("Evidence", evidence.length > 0 && element("ul", "", ...evidence))),
    element("div", "remedy", element("dl", "", ...fact("Next step", incident.next_step), ...fact("FlowSchema", flowSchema)), incidentActions(incident)));
}

/** @param {Incident} incident @param {number} index */
function incidentCard(incident, index) {
  const head = [
    element("p", "when",
      incidents.length > 1 && element("b", "ordinal", String(index + 1)),
      element("b", "kind", incident.kind),
      element("span", "", incidentTime(incident)),
      element("span", "", incident.basis === "inferred" ? "inferred from a pattern" : "shown by the log")),
    element("h2", "", incident.summary),
  ];
  if (index < UNFOLDED_INCIDENTS) return element("article", "card incident", ...head, incidentBody(incident));
  return element("details", "card incident", element("summary", "", ...head), incidentBody(incident));
}

function drawIncidents() {
  byId("incidents-section").hidden = incidents.length === 0;
  fill(byId("incidents"), ...incidents.map(incidentCard));
}

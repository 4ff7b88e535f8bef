// The list of requests, and the chips that count them by kind.

const orderBox = /** @type {HTMLSelectElement} */ (byId("order"));

/** The requests in the list, in its order. @type {Trace[]} */
let listedTraces = [];

const chosenTrace = () => listedTraces.find((trace) => trace.key === view.request) ?? listedTraces[0];

function drawChips() {
  const candidates = tracesWith({ kind: "" });
  const present = [...KINDS].filter(([, kind]) => traces.some(kind.matches));
  fill(byId("chips"), ...present.map(([value, { label, colour, matches }]) => {
    const isOn = view.kind === value;
    const text = `${label} · ${number(candidates.filter(matches).length)}${sampleMarkOfKind(value)}`;
    return pressed(button(`chip ${colour} kind-${value}`, value, () => changeView({ kind: isOn ? "" : value }), tag(colour, text)), isOn);
  }));
}

/** @param {Trace} trace */
function outcomeBadge(trace) {
  if (trace.status >= 400) return element("b", `alarm ${hasFailed(trace) ? "error" : "warning"}`, `${trace.status} · `);
  return trace.webhooks.some((call) => call.outcome === "failed_open") && element("b", "alarm warning", "failed open · ");
}

/** @param {Trace} trace @param {number} longest */
function traceRow(trace, longest) {
  const fastColour = hasFailed(trace) ? "error" : "warning";
  return button(`row ${trace.slow ? trace.cause : fastColour}`, trace.key, () => chooseTrace(trace.key, "push"),
    element("span", "split", clipped("b", trace.name), element("span", "", outcomeBadge(trace), duration(trace.seconds))),
    element("span", "split", element("small", "name", trace.unattached ? "unattached block" : shortClient(trace.client)), element("small", "", clock(trace.began, 2))),
    sized(element("i", "fill"), "width", trace.seconds / longest));
}

/** Says why the list is empty, and offers each filter's removal that would fill it. @returns {Child[]} */
function whyNoRequests() {
  const active = activeFilters();
  const removals = active.map((key) => {
    const found = tracesWith({ [key]: "" });
    const label = `Without the ${FILTERS[key].name} filter: ${plural(found.length, "request")}${sampleMark(found)}`;
    return found.length > 0 && button("action", key, () => changeView({ [key]: "" }), label);
  });
  const entries = entryCount(messagesWith(messages));
  const isAboutEntries = entries > 0 && active.some((key) => MESSAGE_FILTERS.includes(key));
  return [
    element("p", "", active.length ? `No request on this page matches ${active.map(filterInWords).join(" and ")}.` : "This page holds no request."),
    !showsAllRequests && !filtering.leaves_out_apiserver && remark(`The apiserver's log shows only slow requests. ${ADD_AUDIT_LOG} to see fast ones that failed.`),
    element("p", "actions", isAboutEntries && button("action entries", "entries", () => goTo("problems-section"), `See ${plural(entries, "log entry")}`), ...removals),
  ];
}

function markChosenRow() {
  const key = chosenTrace()?.key;
  for (const row of buttonsOf(byId("traces"))) pressed(row, row.dataset.key === key);
}

/** Scrolls only the list, and not the page, to the chosen row. */
function revealChosenRow() {
  const list = byId("traces");
  const row = /** @type {HTMLElement | null} */ (list.querySelector('[aria-pressed="true"]'));
  const isHidden = row && (row.offsetTop < list.scrollTop || row.offsetTop + row.offsetHeight > list.scrollTop + list.clientHeight);
  if (isHidden) list.scrollTop = row.offsetTop;
}

/** Draws only what a choice changes, because the list can be long. @param {string} key @param {"push" | "replace"} step */
function chooseTrace(key, step) {
  recordView({ request: key }, step);
  markChosenRow();
  drawTrace(chosenTrace());
}

function drawRequests() {
  byId("requests-section").hidden = traces.length === 0 && activeFilters().length === 0;
  orderBox.value = view.order === "time" ? "time" : "";
  listedTraces = tracesWith();
  if (view.order === "time") listedTraces.sort((a, b) => a.began - b.began);
  const isEmpty = listedTraces.length === 0;
  const longest = Math.max(0.001, ...listedTraces.map((trace) => trace.seconds));

  fill(byId("shown"), `${number(listedTraces.length)} of ${number(traces.length)}${sampledKinds.size > 0 ? " on this page (a sample)" : ""}`);
  drawScope(byId("requests-section"), ALL_FILTERS, whatIsSampled());
  drawChips();
  byId("explorer").hidden = isEmpty;
  byId("no-requests").hidden = !isEmpty;
  fill(byId("no-requests"), ...(isEmpty ? whyNoRequests() : []));
  fill(byId("traces"), ...listedTraces.map((trace) => traceRow(trace, longest)));
  markChosenRow();
  drawTrace(chosenTrace());
  revealChosenRow();
}

function listenToRequests() {
  orderBox.addEventListener("change", () => changeView({ order: orderBox.value }));
}

// One request: its facts, its waterfall and its log entries.

/** @param {WebhookCall} call */
function webhookLine(call) {
  const details = [call.seconds > 0 ? duration(call.seconds) : "", inWords(call.outcome)].filter(Boolean).join(", ");
  return element("div", "", call.name, details !== "" && element("span", "muted", ` (${details})`));
}

/** @param {Trace} trace */
function traceFacts(trace) {
  return element("dl", "facts",
    ...fact("Started", clock(trace.began, 3)),
    ...fact("Status", trace.status ? String(trace.status) : ""),
    ...fact("Client", trace.client),
    ...fact("Address", trace.address),
    ...fact("Path", trace.path),
    ...fact("User agent", trace.user_agent),
    ...fact("Audit id", trace.audit_id && copyableText(trace.audit_id, "audit id")),
    ...fact("Trace id", copyableText(trace.trace_id, "trace id")),
    ...fact("Webhooks", trace.webhooks.length > 0 && element("div", "", ...trace.webhooks.map(webhookLine))),
    ...fact("Message", !trace.spans.some((span) => span.error === trace.message) && trace.message));
}

/** @param {Span} span @param {number} from @param {number} length */
function spanRow(span, from, length) {
  const isFromEtcd = span.type === "etcd";
  const name = element("div", "", clipped(span.depth ? "span" : "b", span.name),
    isFromEtcd && element("small", "", "from etcd's log"),
    span.detail !== "" && element("small", "", span.detail),
    span.failed && element("small", "alarm error", span.error || "failed"));
  name.style.paddingLeft = `${14 * Math.min(span.depth, 8)}px`;

  const layer = isFromEtcd ? "etcd" : span.layer || "unknown";
  const bar = element("i", `fill ${span.failed ? "error" : layer}`);
  bar.classList.toggle("step", span.type === "step");
  bar.classList.toggle("estimated", span.end_estimated);
  bar.title = `${span.type}, from ${duration(span.offset_seconds - from)}`;
  sized(bar, "left", (span.offset_seconds - from) / length);
  sized(bar, "width", span.seconds / length);
  return element("div", "span", name, element("div", "track", bar), element("span", "", (span.end_estimated ? "~" : "") + duration(span.seconds)));
}

/** @param {Trace} trace @returns {Child[]} */
function waterfall(trace) {
  const from = Math.min(0, ...trace.spans.map((span) => span.offset_seconds));
  const to = Math.max(trace.seconds, ...trace.spans.map((span) => span.offset_seconds + span.seconds));
  return [
    element("h4", "", "Waterfall"),
    ...trace.spans.map((span) => spanRow(span, from, to - from || 1)),
    trace.spans.some((span) => span.end_estimated) && element("small", "", "~ The log does not show exactly when this span ended."),
    trace.spans_left_out > 0 && remark(`${plural(trace.spans_left_out, "span")} not kept.`),
  ];
}

/** @param {Trace} trace @returns {Child[]} */
function traceEntries(trace) {
  /** @param {{severity: string, text: string}} entry */
  const quote = (entry) => element("pre", severityColour(entry.severity), entry.text);
  return [
    trace.webhookMessages.length > 0 && element("h4", "", "Logged of its webhooks while it ran"),
    ...trace.webhookMessages.slice(0, 3).map(quote),
    element("h4", "", "Log entries"),
    ...trace.entries.map(quote),
    trace.entries_left_out > 0 && remark(`${number(trace.entries_left_out)} more not kept.`),
  ];
}

/** @param {Trace | undefined} trace */
function drawTrace(trace) {
  if (!trace) {
    fill(byId("trace"));
    return;
  }
  fill(byId("trace"),
    element("div", "split", element("h3", "", `${trace.name} · ${duration(trace.seconds)}`), trace.slow && tag(trace.cause, `cause: ${trace.cause}`)),
    trace.unattached && remark("No request claims this block: it is background work, or part of a request that the log does not link it to."),
    trace.incomplete && remark("A block of this trace is cut short in the log."),
    traceFacts(trace), ...waterfall(trace), ...traceEntries(trace));
}

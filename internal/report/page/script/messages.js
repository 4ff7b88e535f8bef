// The errors and warnings, and etcd's events: groups that open to show when each entry came.

/** A click on an entry chooses this much time on each side of it. */
const AROUND_ENTRY = 10 * SECOND;

/** @typedef {{key: string, name: string, severity: string, isHarmless: boolean, total: number, messages: Message[]}} MessageGroup */

/** @param {Message} message */
function messageRow(message) {
  const chooseTime = () => {
    const period = aligned(widened({ from: message.at, to: message.until }, AROUND_ENTRY), Math.max(resolution, SECOND));
    changeView({ ...without(ALL_FILTERS), time: encodePeriod(period), zoom: encodePeriod(widened(period, 3 * AROUND_ENTRY)) });
    goTo("timeline");
  };
  const when = Number.isNaN(message.at) ? element("span", "muted", "no time") : button("link", `${message.at} ${message.problem}`, chooseTime, fromTo(message.at, message.until, 3));
  when.title = Number.isNaN(message.at) ? "" : "Show what else happened at this time";
  return element("div", "message", element("span", "", when, message.count > 1 && element("b", "repeats", ` ×${number(message.count)}`)), element("code", "", message.text));
}

/** @param {MessageGroup} group */
function groupRow(group) {
  const isOpen = view.open === group.key;
  const timed = group.messages.filter((message) => !Number.isNaN(message.at));
  const when = timed.length ? fromTo(timed[0].at, Math.max(...timed.map((message) => message.until))) : "";
  const byType = groupBy(group.messages.filter((message) => message.error_type), (message) => message.error_type);
  const types = [...byType].map(([name, some]) => ({ name, count: entryCount(some) })).sort((a, b) => b.count - a.count);
  const severity = group.isHarmless ? tag("unknown", `${group.severity} · harmless`) : tag(severityColour(group.severity), group.severity);
  const head = button("item group", group.key, () => changeView({ open: isOpen ? "" : group.key }, "replace"),
    element("span", "group-head", severity, element("b", "name", group.name), element("small", "name", listedInWords(types)),
      element("small", "when", when), element("small", "count", shownOf(entryCount(group.messages), group.total, "entry"))),
    !isOpen && element("code", "example", group.messages[0]?.text ?? ""));
  head.setAttribute("aria-expanded", String(isOpen));
  return element("div", "", head, ...(isOpen ? group.messages.map(messageRow) : []));
}

/** Keeps the report's order: the most severe first, and the harmless last. @param {Message[]} shown @returns {MessageGroup[]} */
function problemGroups(shown) {
  const byProblem = groupBy(shown, (message) => message.problem);
  /** @type {MessageGroup[]} */
  const groups = report.problems.map((/** @type {Problem} */ problem, /** @type {number} */ index) => ({
    key: `problem-${index}`,
    name: problem.event || problem.source,
    severity: problem.severity,
    isHarmless: problem.harmless,
    total: problem.count,
    messages: byProblem.get(index) ?? [],
  }));
  for (const [severity, others] of groupBy(byProblem.get(-1) ?? [], (message) => message.severity)) {
    groups.push({ key: `others-${severity}`, name: "others", severity, isHarmless: false, total: 0, messages: others });
  }
  const isFiltered = activeFilters().some((key) => MESSAGE_FILTERS.includes(key));
  return groups.filter((group) => group.messages.length > 0 || !isFiltered);
}

/** Lists them in the order in which they first came, which is how an election or an alarm reads best. @param {Message[]} shown @returns {MessageGroup[]} */
function etcdGroups(shown) {
  return [...groupBy(shown, (message) => `${message.event}-${message.severity}`)].map(([key, same]) =>
    ({ key, name: same[0].event, severity: same[0].severity, isHarmless: false, total: 0, messages: same }));
}

/** @param {string} id @param {Message[]} all @param {(shown: Message[]) => MessageGroup[]} group */
function drawMessages(id, all, group) {
  const groups = group(messagesWith(all));
  const notes = [
    view.stall ? `Shows what came within ${NEAR_STALL / SECOND} s of the stall.` : "",
    activity.message_seconds > 0.001 ? `Entries of one kind within ${duration(activity.message_seconds)} share one text.` : "",
  ];
  sectionOf(id).hidden = all.length === 0;
  drawScope(sectionOf(id), MESSAGE_FILTERS, notes.filter(Boolean).join(" "));
  fill(byId(id), groups.length === 0 && remark("None matches the filters."), ...groups.map(groupRow));
}

// The stalls that overlap the chosen time.

/** @param {Stall} stall @param {number} shown */
function stallSize(stall, shown) {
  const total = stall.requests + stall.unattached_blocks;
  if (stall.unattached_blocks === 0) return shownOf(shown, total, "request");
  if (stall.requests === 0) return shownOf(shown, total, "block");
  if (shown < total) return `${shownOf(shown, total, "request")} and blocks`;
  return `${plural(stall.requests, "request")} + ${plural(stall.unattached_blocks, "block")}`;
}

/** @param {Stall & Period} stall @param {Trace[]} candidates */
function stallCard(stall, candidates) {
  const index = String(stalls.indexOf(stall));
  const isChosen = view.stall === index;
  const shown = candidates.filter((trace) => isInStall(trace, stall)).length;
  const during = stall.during ? `during the ${stall.during} stall: ` : "";
  return pressed(button(`stall ${stall.cause}`, index, () => changeView({ stall: isChosen ? "" : index }),
    element("span", "split", element("b", "name", `${stall.cause} · ${stallSize(stall, shown)}`), element("b", "", duration(stall.seconds))),
    clipped("small", fromTo(stall.from, stall.to - 1, 2)),
    clipped("span", during + listed(stall.webhooks.length ? stall.webhooks : stall.operations)),
    clipped("small", listed(stall.clients.map(({ name, count }) => ({ name: shortClient(name), count }))))), isChosen);
}

function drawStalls() {
  byId("stalls-section").hidden = stalls.length === 0;
  const time = decodePeriod(view.time);
  const inTime = stalls.filter((stall) => !time || overlaps(stall, time));
  const candidates = tracesWith({ stall: "" });
  const part = report.stall_count > stalls.length ? `the worst ${stalls.length} of ${number(report.stall_count)}` : "worst first";
  fill(byId("stalls-hint"), `slow requests that overlap and share a cause, ${part}`);
  fill(byId("stalls"), ...inTime.map((stall) => stallCard(stall, candidates)), inTime.length === 0 && remark("None in this time."));
  drawScope(byId("stalls-section"), ALL_FILTERS);
}

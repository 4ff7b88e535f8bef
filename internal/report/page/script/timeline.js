// Draws the timeline: the incidents as bands, over lanes of stacked bars that share one axis.

/** These are in pixels. */
const MIN_COLUMN_WIDTH = 7;
const MIN_BAR_HEIGHT = 2;
const LABEL_WIDTH = 104;
const BAND_LETTER_WIDTH = 7;

const MAX_BAND_ROWS = 4;

/** What is drawn now. @type {{scale: Scale, lanes: Lane[]}} */
let timeline;

/** Places an element over a period. @param {HTMLElement} made @param {Period} period */
function placed(made, period) {
  const left = fractionAt(timeline.scale, period.from);
  return sized(sized(made, "left", left), "width", fractionAt(timeline.scale, period.to) - left);
}

/** @param {Period} period */
function isShown(period) {
  const { columns } = timeline.scale;
  return overlaps(period, { from: columns[0].from, to: columns[columns.length - 1].to });
}

/** Returns what lies behind the bars of every lane. */
function backdrop() {
  const stall = stalls[Number(view.stall ?? NaN)];
  /** @type {Period[]} */
  const starts = report.starts.map((/** @type {{time?: string}} */ start) => periodOf({ start: start.time, end: start.time }));
  return [
    ...timeline.scale.columns.filter((column) => column.isGap).map((gap) => placed(element("i", "gap"), gap)),
    ...starts.filter(isShown).map((start) => placed(element("i", "start"), start)),
    stall !== undefined && isShown(stall) && placed(element("i", "stall-mark"), stall),
    element("i", "chosen"),
    element("i", "cursor"),
  ];
}

/** @param {Lane} lane */
const peakOf = (lane) => Math.max(...timeline.scale.columns.map((_, i) => sum(lane.series.map((one) => one.values[i]))));

/** Draws each series as one path. @param {Lane} lane */
function bars(lane) {
  const { columns, width } = timeline.scale;
  const peak = peakOf(lane);
  // One error must show beside a thousand. The load has many thin layers, which would add up to a false height.
  const minHeight = lane.id === "load" ? 0 : MIN_BAR_HEIGHT;
  const tops = columns.map(() => lane.height);
  const paths = lane.series.map(({ colour, values }) => {
    let outline = "";
    values.forEach((value, i) => {
      if (value <= 0) return;
      const height = Math.max((value / peak) * (lane.height - 2 * MIN_BAR_HEIGHT), minHeight);
      tops[i] -= height;
      outline += `M${columns[i].x + 0.08} ${tops[i]}h0.84v${height}h-0.84z`;
    });
    return svgElement("path", { class: colour, d: outline });
  });
  const size = { viewBox: `0 0 ${width} ${lane.height}`, width: "100%", height: lane.height };
  return svgElement("svg", { ...size, preserveAspectRatio: "none", "aria-hidden": "true" }, ...paths);
}

/** @param {Lane} lane */
function laneElement(lane) {
  const title = element("b", "", lane.title);
  if (lane.series.length === 0) {
    return element("div", `lane empty lane-${lane.id}`, element("p", "legend", title, element("span", "", lane.whenEmpty)));
  }
  const legend = lane.series.map((one) => tag(one.colour, clipped("span", one.label)));
  return element("div", `lane lane-${lane.id}`,
    element("p", "legend", title, element("span", "", `up to ${lane.format(peakOf(lane))}`), ...legend),
    element("div", "plot", ...backdrop(), bars(lane)));
}

/** A band's label can be longer than the band. Near the right edge it then runs to the left. @param {Incident} incident @param {number} pixels */
function incidentBand(incident, pixels) {
  const period = periodOf(incident);
  const label = incidents.length > 1 ? `${incidents.indexOf(incident) + 1} ${incident.kind}` : incident.kind;
  const band = placed(button("band", label, () => changeView(viewOfIncident(incident)), element("span", "", label)), period);
  // The incident's card has the same button for the keyboard.
  band.tabIndex = -1;
  band.title = visible(incident.summary);

  const left = fractionAt(timeline.scale, period.from);
  const right = fractionAt(timeline.scale, period.to);
  const labelWidth = ((label.length + 2) * BAND_LETTER_WIDTH) / pixels;
  const runsLeft = left + labelWidth > 1;
  band.classList.toggle("runs-left", runsLeft);
  const room = runsLeft ? { from: Math.min(left, right - labelWidth), to: right } : { from: left, to: Math.max(right, left + labelWidth) };
  return { band, room };
}

/** Puts each incident's band in the first row that has room for it. Any that find none are the least bad. @param {number} pixels */
function incidentBands(pixels) {
  /** @type {ReturnType<typeof incidentBand>[][]} */
  const rows = Array.from({ length: MAX_BAND_ROWS }, () => []);
  let leftOut = 0;
  for (const incident of incidents.filter((one) => isShown(periodOf(one)))) {
    const next = incidentBand(incident, pixels);
    const row = rows.find((others) => !others.some((other) => overlaps(other.room, next.room)));
    row?.push(next);
    if (!row) leftOut++;
  }
  return [
    ...rows.filter((row) => row.length > 0).map((row) => element("div", "bands", ...row.map(({ band }) => band))),
    leftOut > 0 && element("p", "legend", `Zoom in to see ${plural(leftOut, "more incident")}.`),
  ];
}

/** Labels the start of each stretch, and round times where there is room. @param {number} pixels */
function drawAxis(pixels) {
  const { columns, step, width } = timeline.scale;
  const room = (LABEL_WIDTH / pixels) * width;
  const round = STEPS.find((longer) => longer % step === 0 && longer / step >= room) ?? step;
  const stretchStarts = columns.filter((_, i) => i > 0 && columns[i - 1].isGap);
  const roundTimes = columns.filter((column) => !column.isGap && column.from % round === 0);
  /** @type {Column[]} */
  const labelled = [];
  for (const column of [...(stretchStarts.length ? [columns[0]] : []), ...stretchStarts, ...roundTimes, columns[0]]) {
    const hasRoom = column.x + 0.6 * room <= width && labelled.every((other) => Math.abs(other.x - column.x) >= 0.7 * room);
    if (hasRoom) labelled.push(column);
  }
  fill(byId("axis"), ...labelled.sort((a, b) => a.x - b.x).map((column) => {
    const label = element("span", "", hasSeveralDays && `${day(column.from)}\n`, timeOfDay(column.from, column.from % SECOND ? 1 : 0));
    return sized(label, "left", column.x / width);
  }));
  byId("axis").classList.toggle("with-days", hasSeveralDays);
}

function drawTimelineControls() {
  const time = decodePeriod(view.time);
  const other = loadMeasure() === "calls" ? "seconds" : "calls";
  fill(byId("timeline-controls"),
    time !== null && view.zoom !== view.time && button("action zoom-in", "zoom-in", zoomIn, "Zoom in"),
    "zoom" in view && button("action zoom-out", "zoom-out", zoomOut, "Zoom out"),
    showsAllRequests && button("action measure", "measure", () => changeView({ load: other }), other === "calls" ? "Load as calls" : "Load as time in flight"));
}

function timelineHint() {
  const hasGaps = timeline.scale.columns.some((column) => column.isGap);
  return [
    `A bar is ${duration(timeline.scale.step / SECOND)}, and counts requests where they ended.`,
    hasGaps ? "Hatched bands fold time in which nothing was logged." : "",
    report.starts.length > 0 ? "A dashed line is a start of the server." : "",
    "Drag to choose a time, or use ← → with Shift and Enter; + and − zoom.",
  ].filter(Boolean).join(" ");
}

function drawTimeline() {
  byId("timeline-section").hidden = moments.length === 0;
  if (moments.length === 0) return;
  const pixels = Math.max(byId("timeline").clientWidth, 200);
  const scale = makeScale(shownPeriod(), pixels / MIN_COLUMN_WIDTH);
  timeline = { scale, lanes: makeLanes(scale) };
  fill(byId("lanes"), ...incidentBands(pixels), ...timeline.lanes.map(laneElement));
  drawAxis(pixels);
  drawTimelineControls();
  drawBrush();
  fill(byId("timeline-hint"), timelineHint());
  const isMarked = "time" in view || "stall" in view;
  drawScope(byId("timeline-section"), [], isMarked ? "What is chosen is marked." : "");
}

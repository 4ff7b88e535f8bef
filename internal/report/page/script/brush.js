// Choosing a time on the timeline, with a mouse, a finger or the keyboard.

/** A finger that moves further up or down than this, in pixels, is scrolling. */
const SCROLL_DISTANCE = 12;

/** The cursor and the anchor are times, so that they stay put when the scale changes. The anchor is set only while a time is being chosen. */
const brush = { cursor: NaN, anchor: NaN, startX: 0, startY: 0 };

/** Returns the columns from the anchor to the cursor, or null if the cursor is not on the timeline. @returns {Period | null} */
function brushedPeriod() {
  const { scale } = timeline;
  const cursor = scale.columns[columnAt(scale, brush.cursor)];
  const anchor = scale.columns[columnAt(scale, brush.anchor)] ?? cursor;
  return cursor ? { from: Math.min(anchor.from, cursor.from), to: Math.max(anchor.to, cursor.to) } : null;
}

/** @param {string} selector @param {Period | null} period */
function markInLanes(selector, period) {
  for (const mark of /** @type {NodeListOf<HTMLElement>} */ (byId("lanes").querySelectorAll(selector))) {
    mark.hidden = !period || !isShown(period);
    if (period) placed(mark, period);
  }
}

/** Shows the figures of the cursor's column, on the side where they hide nothing near it. */
function drawReadout() {
  const index = columnAt(timeline.scale, brush.cursor);
  const column = timeline.scale.columns[index];
  const readout = byId("readout");
  markInLanes(".cursor", column ?? null);
  if (!column) {
    fill(readout);
    return;
  }
  const lines = timeline.lanes.flatMap((lane) => {
    const present = lane.series.filter((one) => one.values[index] > 0);
    const figures = present.map((one) => element("p", "split", tag(one.colour, clipped("span", one.label)), element("span", "", lane.format(one.values[index]))));
    return present.length ? [element("small", "", lane.title), ...figures] : [];
  });
  fill(readout, element("b", "", periodInWords(column)), column.isGap && remark("Nothing was logged."), ...lines);
  const fraction = column.x / timeline.scale.width;
  readout.style.setProperty("--cursor", `${100 * fraction}%`);
  readout.className = fraction > 0.5 ? "before" : "after";
}

function drawBrush() {
  const chosen = Number.isNaN(brush.anchor) ? decodePeriod(view.time) : brushedPeriod();
  markInLanes(".chosen", chosen);
  const { columns } = timeline.scale;
  const shown = periodInWords({ from: columns[0].from, to: columns[columns.length - 1].to });
  const words = chosen ? `Chosen: ${periodInWords(chosen)}` : shown;
  // The line is read aloud when it changes, so it is left alone while only the cursor moves.
  if (byId("range").textContent !== words) fill(byId("range"), words);
  drawReadout();
}

function chooseBrushedPeriod() {
  const period = brushedPeriod();
  brush.anchor = NaN;
  if (period) changeView({ time: encodePeriod(period) });
}

function dropBrush() {
  brush.anchor = NaN;
  brush.cursor = NaN;
  drawBrush();
}

function zoomIn() {
  const period = decodePeriod(view.time) ?? brushedPeriod();
  if (period) changeView({ zoom: encodePeriod(period) });
}

function zoomOut() {
  changeView({ zoom: "" });
}

/** @param {PointerEvent} event */
function timeUnder(event) {
  const box = byId("lanes").getBoundingClientRect();
  const x = ((event.clientX - box.left) / box.width) * timeline.scale.width;
  const { columns } = timeline.scale;
  return (columns.findLast((column) => column.x <= x) ?? columns[0]).from;
}

/** @param {PointerEvent} event */
function isScrolling(event) {
  const vertical = Math.abs(event.clientY - brush.startY);
  return event.pointerType !== "mouse" && vertical > SCROLL_DISTANCE && vertical > Math.abs(event.clientX - brush.startX);
}

/** Nothing is chosen until the pointer is lifted, because a touch that turns into a scroll begins like any other. */
function listenToPointer() {
  const area = byId("timeline");
  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || /** @type {Element} */ (event.target).closest("button")) return;
    brush.anchor = timeUnder(event);
    brush.cursor = brush.anchor;
    brush.startX = event.clientX;
    brush.startY = event.clientY;
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    brush.cursor = timeUnder(event);
    if (isScrolling(event)) {
      dropBrush();
    } else {
      drawBrush();
    }
  });
  area.addEventListener("pointerup", (event) => {
    if (!Number.isNaN(brush.anchor) && !isScrolling(event)) chooseBrushedPeriod();
  });
  for (const type of ["pointercancel", "pointerleave", "blur"]) area.addEventListener(type, dropBrush);
}

/** @param {KeyboardEvent} event @param {(here: number, last: number) => number} move */
function moveCursor(event, move) {
  const { columns } = timeline.scale;
  const last = columns.length - 1;
  if (Number.isNaN(brush.cursor)) brush.cursor = decodePeriod(view.time)?.from ?? NaN;
  const next = columns[Math.min(Math.max(move(columnAt(timeline.scale, brush.cursor), last), 0), last)];
  if (!event.shiftKey) {
    brush.anchor = NaN;
  } else if (Number.isNaN(brush.anchor)) {
    brush.anchor = Number.isNaN(brush.cursor) ? columns[0].from : brush.cursor;
  }
  brush.cursor = next.from;
  drawBrush();
}

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const TIMELINE_KEYS = {
  ArrowLeft: (event) => moveCursor(event, (here) => here - 1),
  ArrowRight: (event) => moveCursor(event, (here) => here + 1),
  PageUp: (event) => moveCursor(event, (here) => here - 10),
  PageDown: (event) => moveCursor(event, (here) => here + 10),
  Home: (event) => moveCursor(event, () => 0),
  End: (event) => moveCursor(event, (_, last) => last),
  Enter: chooseBrushedPeriod,
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  Escape: () => {
    dropBrush();
    changeView({ time: "" });
  },
};

function listenToTimeline() {
  listenToPointer();
  byId("timeline").addEventListener("keydown", (event) => {
    const act = TIMELINE_KEYS[event.key];
    if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act(event);
  });
  let drawnWidth = byId("timeline").clientWidth;
  addEventListener("resize", () => {
    if (byId("timeline").clientWidth === drawnWidth) return;
    drawnWidth = byId("timeline").clientWidth;
    keepingFocus(drawTimeline);
  });
}

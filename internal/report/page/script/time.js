// Times are shown in the report's zone and not the browser's, and written as the incidents' summaries write them.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** The zone's offset from UTC in each quarter of an hour that the report mentions. It changes with summer time. @type {Map<number, number>} */
const offsets = new Map();

/** @param {number} at */
const quarterOf = (at) => Math.floor(at / (15 * MINUTE));

/** Reads one of the report's times, and learns the zone's offset from it. @param {string | undefined} text */
function instant(text) {
  if (!text) return NaN;
  const at = Date.parse(text);
  offsets.set(quarterOf(at), Date.parse(text.replace(/[+-]\d\d:\d\d$/, "Z")) - at);
  return at;
}

/** Returns a date whose UTC fields are those of the report's zone. @param {number} at */
function wallClock(at) {
  const quarter = quarterOf(at);
  let nearest = offsets.has(quarter) ? quarter : Infinity;
  if (nearest !== quarter) {
    for (const known of offsets.keys()) {
      if (Math.abs(known - quarter) < Math.abs(nearest - quarter)) nearest = known;
    }
  }
  return new Date(at + (offsets.get(nearest) ?? 0));
}

/** @param {number} at */
function day(at) {
  const wall = wallClock(at);
  return `${MONTHS[wall.getUTCMonth()]} ${wall.getUTCDate()}`;
}

/** @param {number} a @param {number} b */
const isSameDay = (a, b) => Math.floor(wallClock(a).getTime() / DAY) === Math.floor(wallClock(b).getTime() / DAY);

/** @param {number} at */
const timeOfDay = (at, decimals = 0) => wallClock(at).toISOString().slice(11, decimals ? 20 + decimals : 19);

/** Writes a time, with its day if the log covers several. @param {number} at */
function clock(at, decimals = 0) {
  if (Number.isNaN(at)) return "no time";
  return hasSeveralDays ? `${day(at)} ${timeOfDay(at, decimals)}` : timeOfDay(at, decimals);
}

/** Writes from when to when, with the day once if it does not change. @param {number} from @param {number} to */
function fromTo(from, to, decimals = 0) {
  const start = clock(from, decimals);
  if (start === clock(to, decimals)) return start;
  if (isSameDay(from, to)) return `${start} to ${timeOfDay(to, decimals)}`;
  return `${day(from)} ${timeOfDay(from, decimals)} to ${day(to)} ${timeOfDay(to, decimals)}`;
}

/** @param {Period} period */
function periodInWords({ from, to }) {
  const decimals = from % SECOND === 0 && to % SECOND === 0 ? 0 : 1;
  return `${fromTo(from, to, decimals)} (${duration((to - from) / SECOND)})`;
}

/** @param {Period} period @param {number} at */
const contains = (period, at) => at >= period.from && at < period.to;

/** @param {Period} a @param {Period} b */
const overlaps = (a, b) => a.from < b.to && b.from < a.to;

/** @param {Period} period @param {number} margin */
const widened = (period, margin) => ({ from: period.from - margin, to: period.to + margin });

/** Moves both ends outwards to multiples of a step. @param {Period} period @param {number} step */
const aligned = (period, step) => ({ from: Math.floor(period.from / step) * step, to: Math.ceil(period.to / step) * step });

/** Includes the millisecond of the end, because a browser drops what is below it. @param {{start?: string, end?: string}} written */
const periodOf = (written) => ({ from: instant(written.start), to: instant(written.end) + 1 });

/** Writes an ISO 8601 interval, for the URL. @param {Period} period */
const encodePeriod = (period) => `${new Date(period.from).toISOString()}/${new Date(period.to).toISOString()}`;

/** @param {string | undefined} text @returns {Period | null} */
function decodePeriod(text) {
  const [from, to] = (text ?? "").split("/").map(Date.parse);
  // No log has a time outside these years, and a date far beyond them cannot be written.
  const isValid = from < to && from > Date.UTC(1960, 0) && to < Date.UTC(2300, 0);
  return isValid ? { from, to } : null;
}

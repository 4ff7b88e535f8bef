// The timeline's scale: columns of equal time, with the long gaps between logs folded to a narrow band.

/** Each is a multiple of every width that the data can have below it, so no slice is split between two columns. */
const STEPS = [100, 200, 500, SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 20 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE,
  10 * MINUTE, 20 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR,
  ...Array.from({ length: 18 }, (_, doublings) => DAY * 2 ** doublings)];
const MAX_FOLDS = 10;
const MIN_FOLD = 2 * MINUTE;
const MIN_COLUMNS = 20;
/** The width of a folded gap, where a column's is 1. */
const FOLD_WIDTH = 2;

/** Returns the time that the timeline shows. @returns {Period} */
function shownPeriod() {
  const whole = { from: moments[0], to: moments[moments.length - 1] + resolution };
  const zoom = decodePeriod(view.zoom);
  const period = zoom && overlaps(zoom, whole) ? { from: Math.max(zoom.from, whole.from), to: Math.min(zoom.to, whole.to) } : whole;
  const lacking = MIN_COLUMNS * resolution - (period.to - period.from);
  return lacking > 0 ? widened(period, Math.ceil(lacking / 2)) : period;
}

/** Returns the gaps that would each take a quarter as much room as all that is not folded. @param {Period} period */
function gapsToFold(period) {
  const inside = [period.from, ...moments.filter((at) => contains(period, at)), period.to - 1];
  /** @param {Period} gap */
  const lengthOf = (gap) => gap.to - gap.from;
  const longest = inside.slice(1).map((to, i) => ({ from: inside[i] + 1, to })).sort((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MAX_FOLDS);
  let unfolded = lengthOf(period);
  let folds = 0;
  longest.forEach((gap, i) => {
    unfolded -= lengthOf(gap);
    if (lengthOf(gap) >= Math.max(MIN_FOLD, 4 * resolution, unfolded / 4)) folds = i + 1;
  });
  return longest.slice(0, folds).sort((a, b) => a.from - b.from);
}

/** Returns the stretches between the gaps, in whole steps. Those that then touch become one. @param {Period} period @param {Period[]} gaps @param {number} step */
function stretchesBetween(period, gaps, step) {
  const starts = [period.from, ...gaps.map((gap) => gap.to)];
  const ends = [...gaps.map((gap) => gap.from), period.to];
  /** @type {Period[]} */
  const stretches = [];
  starts.forEach((from, i) => {
    const stretch = aligned({ from, to: ends[i] }, step);
    const last = stretches.at(-1);
    if (last && stretch.from <= last.to) {
      last.to = stretch.to;
    } else {
      stretches.push(stretch);
    }
  });
  return stretches;
}

/** @param {Period} period @param {number} most The most columns that there is room for. */
function makeScale(period, most) {
  const gaps = gapsToFold(period);
  /** @param {number} step */
  const fits = (step) => step % resolution === 0 && sum(stretchesBetween(period, gaps, step).map((s) => (s.to - s.from) / step)) <= most;
  const step = STEPS.find(fits) ?? STEPS[STEPS.length - 1];
  /** @type {Column[]} */
  const columns = [];
  let x = 0;
  /** @param {number} from @param {number} to @param {boolean} isGap */
  const add = (from, to, isGap) => {
    const width = isGap ? FOLD_WIDTH : 1;
    columns.push({ from, to, x, width, isGap });
    x += width;
  };
  for (const stretch of stretchesBetween(period, gaps, step)) {
    if (columns.length > 0) add(columns[columns.length - 1].to, stretch.from, true);
    for (let from = stretch.from; from < stretch.to; from += step) add(from, from + step, false);
  }
  return { columns, step, width: x };
}

/** @typedef {ReturnType<typeof makeScale>} Scale */

/** Returns the index of a time's column, or -1. @param {Scale} scale @param {number} at */
const columnAt = (scale, at) => scale.columns.findIndex((column) => contains(column, at));

/** Returns how far along the timeline a time is, from 0 to 1. @param {Scale} scale @param {number} at */
function fractionAt(scale, at) {
  const column = scale.columns[columnAt(scale, at)];
  if (!column) return at < scale.columns[0].from ? 0 : 1;
  return (column.x + (column.width * (at - column.from)) / (column.to - column.from)) / scale.width;
}

/** Sorts items into the columns. @template {{at: number}} Item @param {Scale} scale @param {Item[]} items @returns {Item[][]} */
function byColumn(scale, items) {
  const groups = groupBy(items, (item) => columnAt(scale, item.at));
  return scale.columns.map((_, index) => groups.get(index) ?? []);
}

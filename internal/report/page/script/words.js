// Numbers, lengths of time and lists, written as the package words writes them.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const TWO_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

/** @param {number} n */
const number = (n) => WHOLE.format(n);

/** Writes a rate or an average with no needless digits. @param {number} n */
function roughly(n) {
  if (n > 0 && n < 0.01) return "<0.01";
  return (n < 100 ? TWO_DIGITS : WHOLE).format(n);
}

/** @param {number} n @param {string} noun */
const inflect = (n, noun) => (n === 1 ? noun : `${noun.replace(/y$/, "ie")}s`);

/** @param {number} n @param {string} noun */
const plural = (n, noun) => `${number(n)} ${inflect(n, noun)}`;

/** @param {string} text */
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number[]} values */
const sum = (values) => values.reduce((total, n) => total + n, 0);

/** @param {Count[]} counts */
const listed = (counts) => counts.map((c) => (c.count > 1 ? `${c.name} ×${number(c.count)}` : c.name)).join(", ");

/** Writes a value of error.type, or another name with underscores, as words. @param {string} name */
const inWords = (name) => (name === "_OTHER" ? "other" : name.replaceAll("_", " "));

/** @param {Count[]} counts */
const listedInWords = (counts) => listed(counts.map((c) => ({ ...c, name: inWords(c.name) })));

/** @param {number} bytes */
function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${roughly(bytes / 1000 ** power)} ${units[power]}`;
}

/** @param {number} part @param {number} whole */
const percent = (part, whole) => (whole > 0 ? `${Math.round((100 * part) / whole)}%` : "");

/** Cuts the start that all service accounts share, where room is short. @param {string} client */
const shortClient = (client) => client.replace(/^system:serviceaccount:/, "…");

/** @param {number} n */
const twoDigits = (n) => String(Math.floor(n)).padStart(2, "0");

/** @param {number} seconds */
function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds > 0 && seconds < 0.0005) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${twoDigits(whole % 60)}s`;
  if (whole < 100 * 3600) return `${Math.floor(whole / 3600)}h ${twoDigits((whole / 60) % 60)}m`;
  return `${Math.floor(whole / 86400)} days`;
}

/**
 * Counts what a click will show. Where the log has more than the page holds, it says so.
 * @param {number} shown @param {number} total @param {string} noun
 */
const shownOf = (shown, total, noun) => (shown < total ? `${number(shown)} of ${plural(total, noun)}` : plural(shown, noun));

// The view lives in the URL's fragment, so that a reload, the Back button and a copied link all keep it.

/** The keys of the view that are no filter. */
const SETTINGS = ["zoom", "load", "order", "request", "open"];

/** @type {View} */
let view = {};

/** Leaves out what means nothing on this page, as in a link that was made for another. @returns {View} */
function viewInURL() {
  const pairs = [...new URLSearchParams(location.hash.slice(1))];
  /** @param {string[]} pair */
  const isKnown = ([key, value]) => (Object.hasOwn(FILTERS, key) ? (FILTERS[key].accepts?.(value) ?? true) : SETTINGS.includes(key));
  return Object.fromEntries(pairs.filter(isKnown).filter(([, value]) => value !== ""));
}

/** Returns the view with some keys changed. An empty value removes its key. @param {View} changes @returns {View} */
function viewWith(changes) {
  return Object.fromEntries(Object.entries({ ...view, ...changes }).filter(([, value]) => value !== ""));
}

/** Changes the view without drawing it. @param {View} changes @param {"push" | "replace"} step */
function recordView(changes, step) {
  const before = new URLSearchParams(view).toString();
  view = viewWith(changes);
  const fragment = new URLSearchParams(view).toString();
  if (fragment === before) return;
  try {
    history[`${step}State`](null, "", `#${fragment.replaceAll("%3A", ":").replaceAll("%2F", "/")}`);
  } catch {
    // A sandboxed preview has no history, and browsers refuse changes that come very fast. The view still holds.
  }
}

/** @param {View} changes @param {"push" | "replace"} step */
function changeView(changes, step = "push") {
  recordView(changes, step);
  draw();
}

/** Returns the changes that take some keys out of the view. @param {string[]} keys @returns {View} */
const without = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));

/** @param {View} changes */
const isInView = (changes) => Object.entries(changes).every(([key, value]) => (view[key] ?? "") === value);

/**
 * Returns a button that sets some filters and goes to the requests, or takes them off if they are set.
 * @param {string} classes @param {View} changes @param {Child[]} children
 */
function filterButton(classes, changes, ...children) {
  const isOn = isInView(changes);
  const act = () => {
    changeView(isOn ? without(Object.keys(changes)) : changes);
    if (!isOn) goTo("requests-section");
  };
  return pressed(button(classes, JSON.stringify(changes), act, ...children), isOn);
}

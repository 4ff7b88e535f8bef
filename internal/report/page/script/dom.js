// Log text reaches the document only through text nodes and the title property.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const sectionOf = (id) => /** @type {HTMLElement} */ (byId(id).closest("section"));

/** Spells out controls and direction marks, which could make text read as something else. @param {string} text */
const visible = (text) => text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (c) => `\\u${(c.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`);

/** @param {Element} parent @param {Child[]} children */
function fill(parent, ...children) {
  const present = children.filter((child) => child !== false);
  parent.replaceChildren(...present.map((child) => (typeof child === "string" ? visible(child) : child)));
}

/** @param {string} name @param {string} classes @param {Child[]} children */
function element(name, classes, ...children) {
  const made = document.createElement(name);
  made.className = classes;
  fill(made, ...children);
  return made;
}

/** @param {string} name @param {Record<string, string | number>} attributes @param {Child[]} children */
function svgElement(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, String(value));
  fill(made, ...children);
  return made;
}

/**
 * The key tells a button from the others of its list, so that it keeps the focus when the list is drawn again.
 * @param {string} classes @param {string} key @param {() => void} act @param {Child[]} children
 */
function button(classes, key, act, ...children) {
  const made = element("button", classes, ...children);
  made.dataset.key = key;
  made.addEventListener("click", act);
  return made;
}

/** @param {HTMLElement} toggle @param {boolean} isOn */
function pressed(toggle, isOn) {
  toggle.setAttribute("aria-pressed", String(isOn));
  return toggle;
}

/** Shows text on one line, and all of it in a tooltip. @param {string} name @param {string} text */
function clipped(name, text) {
  const made = element(name, "clip", text);
  made.title = visible(text);
  return made;
}

/** @param {HTMLElement} made @param {"width" | "left"} side @param {number} fraction */
function sized(made, side, fraction) {
  made.style[side] = `${100 * fraction}%`;
  return made;
}

/** Writes text behind a patch of colour. @param {string} colour @param {Child[]} children */
const tag = (colour, ...children) => element("span", `tag ${colour}`, ...children);

/** @param {string} text */
const remark = (text) => element("p", "muted", text);

/** Returns a row of a description list, or none if there is no value. @param {string} label @param {Child} value */
const fact = (label, value) => (value ? [element("dt", "", label), element("dd", "", value)] : []);

/** @param {string} severity */
const severityColour = (severity) => ({ INFO: "unknown", WARN: "warning" })[severity] ?? "error";

/** Scrolls to a section, and moves the keyboard there too. @param {string} id */
function goTo(id) {
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView();
}

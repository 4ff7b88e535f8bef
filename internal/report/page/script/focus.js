// A list of buttons is one tab stop, and the arrow keys move within it.

const LISTS = "#stalls, #chips, #traces, #clients, #resources, #slow-webhooks, #webhooks, #failures, #problems, #etcd-events";

/** @param {Element} list */
const buttonsOf = (list) => [...list.querySelectorAll("button")];

/** @param {Element} list @param {Element | undefined} stop */
function setTabStop(list, stop) {
  for (const item of buttonsOf(list)) item.tabIndex = item === stop ? 0 : -1;
}

/** Draws, and then gives the focus back to the button that took the place of the one which had it. @param {() => void} draw */
function keepingFocus(draw) {
  const before = document.activeElement;
  const holder = before?.parentElement?.closest("[id]");
  draw();
  for (const list of document.querySelectorAll(LISTS)) {
    setTabStop(list, list.querySelector('[aria-pressed="true"]') ?? buttonsOf(list)[0]);
  }
  if (!(before instanceof HTMLElement) || before.isConnected || !holder) return;
  const successor = buttonsOf(holder).find((item) => item.dataset.key === before.dataset.key);
  (successor ?? buttonsOf(holder)[0] ?? byId("filter-bar")).focus({ preventScroll: true });
}

/** @param {Element} list @param {KeyboardEvent} event */
function moveInList(list, event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const items = buttonsOf(list);
  const here = items.findIndex((item) => item === event.target);
  const places = { ArrowDown: here + 1, ArrowRight: here + 1, ArrowUp: here - 1, ArrowLeft: here - 1, Home: 0, End: items.length - 1 };
  const next = items[places[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (list.id === "traces") chooseTrace(next.dataset.key ?? "", "replace");
}

function listenToLists() {
  for (const list of document.querySelectorAll(LISTS)) {
    // Firefox would make a list that scrolls a tab stop of its own.
    list.setAttribute("tabindex", "-1");
    list.addEventListener("keydown", (event) => moveInList(list, /** @type {KeyboardEvent} */ (event)));
    list.addEventListener("focusin", (event) => {
      if (event.target instanceof HTMLButtonElement) setTabStop(list, event.target);
    });
  }
}

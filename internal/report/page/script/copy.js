// Buttons that copy text.

/** What is copied is what the element shows. @param {HTMLElement} source @param {string} what */
function copyButton(source, what) {
  const copy = button("copy", `copy ${what}`, async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      fill(copy, "Copied");
    } catch {
      // A browser can refuse the clipboard, and has none for a page that came over plain HTTP.
      getSelection()?.selectAllChildren(source);
      fill(copy, "Selected: press Ctrl+C or ⌘C");
    }
  }, "Copy");
  copy.title = `Copy the ${what}`;
  copy.setAttribute("aria-live", "polite");
  return copy;
}

/** @param {string} value @param {string} what */
function copyableText(value, what) {
  const text = element("code", "", value);
  return element("span", "", text, " ", copyButton(text, what));
}

/** @param {string} manifest @param {string} what @param {string} advice */
function copyableManifest(manifest, what, advice) {
  const text = element("pre", "manifest", manifest);
  return element("div", "", element("p", "split", element("span", "", advice), copyButton(text, what)), text);
}

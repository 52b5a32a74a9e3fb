"use strict";

/**
 * Shows the findings that hold every word of the filter, and the grid rows that lead to them.
 * @param {HTMLInputElement} input
 * @param {HTMLOutputElement} output
 * @returns {void}
 */
function connect(input, output) {
  const rows = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".grid tbody tr"));
  const places = [...document.querySelectorAll("section")].map((section, index) => {
    const name = section.querySelector("h2")?.textContent ?? "";
    const findings = [...section.querySelectorAll("article")].map((article) => ({
      article,
      text: `${name} ${article.textContent}`.toLowerCase(),
    }));
    return { section, row: rows[index], findings };
  });
  const total = places.reduce((sum, place) => sum + place.findings.length, 0);

  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { section, row, findings } of places) {
      const before = shown;
      for (const { article, text } of findings) {
        article.hidden = !words.every((word) => text.includes(word));
        shown += article.hidden ? 0 : 1;
      }
      section.hidden = row.hidden = shown === before;
    }
    output.value = `${shown} of ${total}`;
  });
}

const filter = document.querySelector("input");
const counter = document.querySelector("output");
if (filter && counter) {
  connect(filter, counter);
}

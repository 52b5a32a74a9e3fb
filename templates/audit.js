"use strict";

/**
 * @typedef {{ name: string, page: string | null }} Place
 * @typedef {{
 *   level: string, code: string, summary: string, lines: [string, string][], reach: string,
 *   workspaces: number, places: number[], affects: number[], selector: string | null
 * }} Change
 * @typedef {{ group_by: string, workspaces: number, places: Place[], changes: Change[] }} Data
 * @typedef {{ change: Change, places: number[], affects: number[] }} Match
 */

const ENTRIES_AT_ONCE = 100;
const NAMES_AT_ONCE = 500;

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const counter = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const findings = /** @type {HTMLElement} */ (document.getElementById("findings"));
const groupings = /** @type {HTMLInputElement[]} */ ([...document.getElementsByName("group")]);

const placeTexts = data.places.map((place) => place.name.toLowerCase());
const changeTexts = data.changes.map((change) =>
  [change.level, change.code, change.summary, ...change.lines.map(([, line]) => line)].join("\n").toLowerCase(),
);

/**
 * Strings become text nodes, so nothing in the data is ever markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) {
    made.append(child);
  }
  return made;
}

/**
 * Adds the first few of `items` to `list`, and after it a button for the next few.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {number} atOnce
 * @param {(item: Item) => HTMLElement} draw
 * @returns {void}
 */
function drawSome(list, items, atOnce, draw) {
  list.append(...items.slice(0, atOnce).map(draw));
  const rest = items.slice(atOnce);
  if (rest.length === 0) {
    return;
  }
  const more = element("button", "", `Show more (${rest.length} left)`);
  more.addEventListener("click", () => {
    const next = list.children.length;
    more.remove();
    drawSome(list, rest, atOnce, draw);
    // The keyboard carries on where the button was.
    const first = /** @type {HTMLElement} */ (list.children[next]);
    first.tabIndex = -1;
    first.focus();
  });
  list.after(more);
}

/**
 * @param {number} index
 * @returns {Node | string}
 */
function placeLink(index) {
  const { name, page } = data.places[index];
  if (page === null) {
    return name;
  }
  const link = element("a", "", name);
  link.href = page;
  return link;
}

/**
 * @param {HTMLElement} parent
 * @param {number[]} places
 * @returns {void}
 */
function drawPlaces(parent, places) {
  const list = parent.appendChild(element("ul", "places"));
  drawSome(list, places, NAMES_AT_ONCE, (index) => element("li", "", placeLink(index)));
}

/**
 * @param {Change} change
 * @returns {HTMLElement}
 */
function describe(change) {
  const description = element("div", "", element("h3", "", element("span", "", change.code), change.summary));
  if (change.lines.length > 0) {
    const block = description.appendChild(element("pre", ""));
    for (const [kind, line] of change.lines) {
      block.append(element("span", kind, line));
    }
  }
  return description;
}

/**
 * The bar for a change's reach, which opens to show its workspaces.
 * @param {Match} match
 * @returns {HTMLElement}
 */
function reach({ change, places, affects }) {
  const share = element("span", "");
  share.style.width = `${(100 * change.workspaces) / Math.max(data.workspaces, 1)}%`;
  const label = change.affects.length > 0 ? `${change.reach}, affects ${change.affects.length}` : change.reach;
  const details = element("details", "", element("summary", "", label, element("span", "bar", share)));
  details.addEventListener(
    "toggle",
    () => {
      if (places.length < change.places.length) {
        details.append(element("p", "aside", `${places.length} of them match the filter:`));
      }
      drawPlaces(details, places);
      if (affects.length > 0) {
        details.append(element("p", "aside", "Workspaces whose values it affects:"));
        drawPlaces(details, affects);
      }
      if (change.selector !== null) {
        details.append(element("p", "aside", "Selector: ", element("code", "", change.selector)));
      }
    },
    { once: true },
  );
  return details;
}

/**
 * The findings in which every word occurs, in the change or in the name of a place.
 * @param {string[]} words
 * @returns {Match[]}
 */
function search(words) {
  /** @type {Match[]} */
  const matches = [];
  for (const [index, change] of data.changes.entries()) {
    const missing = words.filter((word) => !changeTexts[index].includes(word));
    const isNamed = (/** @type {number} */ place) => missing.every((word) => placeTexts[place].includes(word));
    const [places, affects] = [change.places.filter(isNamed), change.affects.filter(isNamed)];
    if (places.length > 0) {
      matches.push({ change, places, affects: change.affects });
    } else if (affects.length > 0) {
      matches.push({ change, places: change.places, affects });
    }
  }
  return matches;
}

/**
 * @param {HTMLElement} list
 * @param {Match[]} matches
 * @returns {void}
 */
function drawByWorkspace(list, matches) {
  /** @type {Match[][]} */
  const byPlace = data.places.map(() => []);
  for (const match of matches) {
    for (const place of match.places) {
      byPlace[place].push(match);
    }
  }
  const troubled = [...byPlace.entries()].filter(([, own]) => own.length > 0);
  drawSome(list, troubled, ENTRIES_AT_ONCE, ([place, own]) => {
    const section = element("section", "", element("h2", "", placeLink(place)));
    drawSome(section.appendChild(element("div", "")), own, ENTRIES_AT_ONCE, (match) => {
      const article = element("article", match.change.level, describe(match.change));
      if (match.affects.length > 0) {
        article.append(reach(match));
      }
      return article;
    });
    return section;
  });
}

/** @returns {void} */
function redraw() {
  const matches = search(filter.value.toLowerCase().split(/\s+/));
  const list = element("div", "");
  findings.replaceChildren(list);
  if (groupings.some((grouping) => grouping.checked && grouping.value === "workspace")) {
    drawByWorkspace(list, matches);
  } else {
    drawSome(list, matches, ENTRIES_AT_ONCE, (match) =>
      element("article", match.change.level, describe(match.change), reach(match)),
    );
  }
  const count = (/** @type {{ places: number[] }[]} */ all) => all.reduce((sum, one) => sum + one.places.length, 0);
  counter.value = `${count(matches)} of ${count(data.changes)}`;
}

for (const grouping of groupings) {
  grouping.checked = grouping.value === data.group_by;
  grouping.addEventListener("change", redraw);
}
filter.addEventListener("input", redraw);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
redraw();

"use strict";
// Transcript text is only ever moved as text, so it cannot become markup.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let opener = null; // the link that opened the evidence
document.addEventListener("click", ({ target }) => {
  const link = target.closest(".node, .item");
  if (!link) return;
  opener = link;
  document.getElementById(decodeURIComponent(link.hash.slice(1))).closest("details").open = true;
});
addEventListener("hashchange", () => one(".evidence:target > pre")?.focus({ preventScroll: true }));

function step(stops, from, by) {
  const shown = stops.filter((stop) => stop.checkVisibility());
  (shown.includes(from) ? shown[shown.indexOf(from) + by] : shown[0])?.focus();
}

function back(task) {
  if (one(".evidence:target", task)) {
    one(".evidence:target .close", task).click();
    if (task.contains(opener)) opener.focus();
  } else {
    one("details", task).open = false;
    one(".brief", task).focus();
  }
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const task = target.closest("article");
  const [down, right] = [{ ArrowDown: 1, ArrowUp: -1 }[key], { ArrowRight: 1, ArrowLeft: -1 }[key]];
  if (key === "/" && target !== one("#filter")) one("#filter").focus();
  else if (key === "Escape" && task) back(task);
  else if (target.closest(".evidence")) return; // where the arrows scroll
  else if (down) step(all(".brief"), task && one(".brief", task), down);
  else if (right && task) step(all("summary, .item, .node", task), target, right);
  else return;
  event.preventDefault();
});

// "#106" is that number alone, in a text or in a link's address.
function patternOf(word) {
  const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(/^#\d+$/.test(word) ? `(#|/|\\bPR )${word.slice(1)}(?![\\w-])` : literal, "i");
}

const places = new Map(all("article").map((task) => [task, all(".brief, dd, dd a[rel], .node, .why, pre", task).map(
  (element) => ({ element, text: element.rel ? element.href : element.textContent.replace(/\s+/g, " ") }))]));

// Where the match lies inside a task, its row quotes it and its nodes are outlined.
function showMatch(task, patterns) {
  all(".found", task).forEach((node) => node.classList.remove("found"));
  const hits = task.hidden ? [] : places.get(task).filter(({ text }) => patterns.some((each) => each.test(text)));
  for (const { element } of hits) {
    const evidence = element.closest(".evidence");
    (evidence ? document.getElementById(`at-${evidence.id}`) : element.closest(".node"))?.classList.add("found");
  }
  const line = one(".match", task);
  const [name, ...inside] = places.get(task);
  const named = ["title", "project"].map((part) => one(`.${part}`, name.element).textContent).join(" ");
  const pattern = patterns.find((each) => !each.test(named));
  const text = !task.hidden && pattern && inside.find((place) => pattern.test(place.text))?.text;
  line.hidden = !text;
  if (!text) return;
  const { 0: word, index } = pattern.exec(text);
  const mark = Object.assign(document.createElement("mark"), { textContent: word });
  line.replaceChildren((index > 24 ? "…" : "") + text.slice(Math.max(index - 24, 0), index), mark, text.substr(index + word.length, 160));
}

function filter() {
  const patterns = one("#filter").value.split(/\s+/).filter(Boolean).map(patternOf);
  const needy = one("#needy").checked;
  for (const [task, texts] of places) {
    const matches = patterns.every((pattern) => texts.some(({ text }) => pattern.test(text)));
    task.hidden = !matches || (needy && !("needy" in task.dataset));
    showMatch(task, patterns);
  }
  const narrowed = patterns.length || needy;
  const tally = (within) => `${all("article:not([hidden])", within).length} of ${all("article", within).length}`;
  for (const section of all("section")) {
    section.hidden = !one("article:not([hidden])", section);
    one("h2 span", section).textContent = narrowed ? tally(section) : all("article", section).length;
  }
  one("#count").textContent = narrowed ? `${tally(document)} shown` : "";
}
one("#filter").addEventListener("input", filter);
one("#needy").addEventListener("change", filter);
filter();

"use strict";
// Transcript text is only ever moved with textContent, so it cannot become markup.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let chosen = null;
function choose(node) {
  chosen?.setAttribute("aria-expanded", "false");
  chosen = node;
  one("#shown").hidden = !node;
  one("#invitation").hidden = !!node;
  if (!node) return;
  const [kind, state, id] = [one(".kind", node).textContent, one(".state", node).textContent, node.dataset.node];
  const command = node.closest(".story").dataset.command;
  node.setAttribute("aria-expanded", "true");
  one("#evidence-label").textContent = one(".label", node).textContent;
  one("#evidence-facts").textContent = `${kind} · ${state} · ${id}`;
  one("#evidence-text").textContent = node.nextElementSibling.textContent || "No excerpt was kept for this node.";
  one("#evidence-text").scrollTop = state === "failed" ? one("#evidence-text").scrollHeight : 0; // verdicts come last
  one("#evidence-command").textContent = command && /^\w+$/.test(id) ? `${command} ${id}` : "";
}

function close() {
  const node = chosen;
  choose(null);
  node?.focus();
}

document.addEventListener("click", ({ target }) => {
  const [node, item] = [target.closest(".node"), target.closest(".item")];
  if (node) choose(node);
  if (item) choose(all(".node", item.closest("article")).find((each) => each.dataset.node === item.dataset.opens) ?? null);
  if (target.closest("#close")) close();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const node = event.target.closest(".node");
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (node && step) {
    const nodes = all(".node", node.closest(".story"));
    const next = nodes[nodes.indexOf(node) + step] ?? node;
    next.focus();
    choose(next);
  } else if (event.key === "/" && event.target !== one("#filter")) {
    one("#filter").focus();
  } else if (event.key === "Escape" && chosen && event.target !== one("#filter")) {
    close();
  } else {
    return;
  }
  event.preventDefault();
});

const texts = new Map();
function textOf(element) {
  if (!texts.has(element)) texts.set(element, element.textContent.toLowerCase());
  return texts.get(element);
}

function filter() {
  const words = one("#filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const needy = one("#needy").checked;
  const articles = all("article");
  for (const article of articles) {
    const matches = words.every((word) => textOf(article).includes(word));
    article.hidden = !matches || (needy && !("needy" in article.dataset));
    for (const node of article.hidden ? [] : all(".node", article)) {
      node.classList.toggle("found", words.some((word) => textOf(node.parentElement).includes(word)));
    }
  }
  all("section").forEach((section) => { section.hidden = !one("article:not([hidden])", section); });
  const shown = articles.filter((article) => !article.hidden).length;
  one("#count").textContent = words.length || needy ? `${shown} of ${articles.length} shown` : "";
  if (chosen?.closest("article").hidden) choose(null);
}
one("#filter").addEventListener("input", filter);
one("#needy").addEventListener("change", filter);
filter();

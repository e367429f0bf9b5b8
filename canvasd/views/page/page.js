"use strict";
// Transcript text is only ever moved with textContent, so it cannot become markup.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The browser lays out the nodes, whatever their script and length. The edges follow.
function drawEdges(graph) {
  const origin = graph.getBoundingClientRect();
  if (!origin.width) return;
  const boxes = new Map(all(".node", graph).map((node) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    const [x, y] = [origin.left, origin.top];
    return [node.dataset.node, { node, left: left - x, right: right - x, top: top - y, bottom: bottom - y }];
  }));
  const port = (box) => box.top + 15;
  for (const path of all("path", graph)) {
    const [from, to] = [boxes.get(path.dataset.from), boxes.get(path.dataset.to)];
    if (!from || !to) continue;
    if (from.left === to.left) {
      const x = from.left + 28;
      path.classList.add("along");
      path.setAttribute("d", `M${x} ${from.bottom}V${to.top - 1}m-4 -6l4 6l4 -6`);
    } else {
      const [start, end] = from.left < to.left ? [from.right, to.left] : [from.left, to.right];
      const bend = (start + end) / 2;
      path.dataset.state = to.node.dataset.state;
      path.setAttribute("d", `M${start} ${port(from)}C${bend} ${port(from)} ${bend} ${port(to)} ${end} ${port(to)}`);
    }
  }
}
const sizes = new ResizeObserver((changes) => changes.forEach((change) => drawEdges(change.target)));
all(".graph").forEach((graph) => sizes.observe(graph));
all("details").forEach((map) => map.addEventListener("toggle", () => drawEdges(one(".graph", map))));

let chosen = null;
function choose(node) {
  chosen?.setAttribute("aria-expanded", "false");
  chosen = node;
  one("#shown").hidden = !node;
  one("#invitation").hidden = !!node;
  if (!node) return;
  const { kind, state, node: id } = node.dataset;
  const command = node.closest(".graph").dataset.command;
  node.setAttribute("aria-expanded", "true");
  one("#evidence-label").textContent = one(".label", node).textContent;
  one("#evidence-facts").textContent = `${kind} · ${state} · ${id}`;
  one("#evidence-text").textContent = node.nextElementSibling.textContent || "No excerpt was kept for this node.";
  one("#evidence-text").scrollTop = 0;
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
    const nodes = all(".node", node.closest(".graph"));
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
    const project = textOf(one("h2", article.closest("section")));
    const matches = words.every((word) => project.includes(word) || textOf(article).includes(word));
    article.hidden = !matches || (needy && article.dataset.urgency === "2");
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

// Shows the rows behind a count. Their text is the user's, so it only ever enters the page as textContent.
"use strict";

const STEP = 50;
const byId = (id) => document.getElementById(id);
const dialog = byId("rows"), search = byId("rows-search"), filter = byId("rows-filter"), list = byId("rows-list");
const number = (count) => count.toLocaleString("en");

let data; // Parsed at the first click, so that a large study opens as fast as a small one.
let held = [], matching = [], cameByLink = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function noteLine(note) {
  const chosen = note.verdict && !note.verdict.startsWith("not ");
  const fate = [note.verdict, note.fate].filter(Boolean).join("; ");
  return element("p", chosen ? "chosen" : "", element("span", "name", note.name), " ", element("span", "fate", fate));
}

function cardElement(card) {
  const meta = element("div", "meta", card.time, ...card.tags.map((tag) => element("span", "tag", tag)));
  const item = element("li", "card", meta);
  if (card.withheld) {
    item.append(element("p", "withheld", "Marked as sensitive, so its text is withheld."));
    return item;
  }
  meta.append(element("span", "session", `session ${card.session}`));
  item.append(element("p", "prompt", card.prompt ?? ""), ...(card.notes ?? []).map(noteLine));
  if (card.other_notes) item.append(element("p", "fate", `Other notes, neither chosen nor seen: ${number(card.other_notes)}.`));
  if (card.reason) item.append(element("p", "reason", `The judge: ${card.reason}`));
  for (const breach of card.broken ?? []) {
    item.append(element("p", "", `Broke: ${breach.rule}`), breach.quote ? element("p", "quote", breach.quote) : "");
  }
  if (card.rules_reason) item.append(element("p", "reason", `The judge, on the rules: ${card.rules_reason}`));
  return item;
}

function searchText(card) {
  const notes = (card.notes ?? []).flatMap((note) => [note.name, note.fate]);
  const broken = (card.broken ?? []).flatMap((breach) => [breach.rule, breach.quote]);
  const reasons = [card.reason, card.rules_reason];
  return (card.searchText ??= [card.time, card.session, card.prompt, ...reasons, ...notes, ...broken].join("\n").toLowerCase());
}

function showMore() {
  list.append(...matching.slice(list.children.length, list.children.length + STEP).map(cardElement));
  byId("rows-more").hidden = list.children.length === matching.length;
  const of = matching.length === held.length ? "" : ` that match, of ${number(held.length)}`;
  byId("rows-status").textContent = `Showing ${number(list.children.length)} of ${number(matching.length)}${of}, newest first.`;
}

function applyFilters() {
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (card) => (!filter.value || card.tags.includes(filter.value)) && terms.every((term) => searchText(card).includes(term));
  matching = held.filter(fits);
  list.replaceChildren();
  showMore();
}

function show(count) {
  held = count.cards.map((at) => data.cards[at]);
  byId("rows-title").textContent = count.title;
  byId("rows-about").textContent = count.about;
  byId("rows-command").textContent = count.command;
  byId("rows-left-out").textContent = held.length === count.total ? "" :
    `This page holds the newest ${number(held.length)} of these ${number(count.total)}, and searches only those. The command gives them all.`;
  const tags = new Map();
  for (const tag of held.flatMap((card) => card.tags)) tags.set(tag, (tags.get(tag) ?? 0) + 1);
  filter.replaceChildren(new Option("All", ""), ...[...tags].sort().map(([tag, rows]) => new Option(`${tag} (${number(rows)})`, tag)));
  search.value = "";
  applyFilters();
  if (!dialog.open) dialog.showModal();
  list.parentElement.scrollTop = 0;
}

// The address names the count that is open, so Back closes it and a reload keeps it.
function followAddress() {
  const wanted = /^#rows-(\d+)$/.exec(location.hash);
  const count = wanted && (data ??= JSON.parse(byId("rows-data").textContent)).counts[wanted[1]];
  if (count) show(count);
  else dialog.close();
}

dialog.addEventListener("close", () => {
  if (dialog.open || !location.hash.startsWith("#rows-")) return;
  if (cameByLink) history.back();
  else history.replaceState(null, "", location.pathname);
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
byId("rows-close").addEventListener("click", () => dialog.close());
byId("rows-more").addEventListener("click", showMore);
search.addEventListener("input", applyFilters);
filter.addEventListener("change", applyFilters);
addEventListener("hashchange", () => {
  cameByLink = true;
  followAddress();
});
followAddress();

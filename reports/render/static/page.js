// Shows the rows behind a count. Their text is the user's, so it only ever enters the page as textContent.
"use strict";

const STEP = 50;
const byId = (id) => document.getElementById(id);
const dialog = byId("rows"), search = byId("rows-search"), filter = byId("rows-filter"), list = byId("rows-list");
const number = (count) => count.toLocaleString("en");

let data; // Parsed at the first click, so that a large study opens as fast as a small one.
let held = [], matching = []; // Each is a card, with the note or the rule that it is about, and its tags.
let opener = null; // The link that opened the rows. There is none after a reload.

// The page lies in the study's reports/, so its own address says which study a command must name.
function studyFlag() {
  const path = decodeURIComponent(location.pathname).replace(/^\/(?=[A-Za-z]:)/, "");
  const study = location.protocol === "file:" && /^(.+)\/reports\/[^/]+$/.exec(path)?.[1];
  if (!study) return "";
  if (/^[\w@%+=:,./-]+$/.test(study)) return ` --study ${study}`;
  return /^[\p{L}\p{N} _./:()+,=@-]*$/u.test(study) ? ` --study "${study}"` : ` --study '${study.replaceAll("'", `'"'"'`)}'`;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function noteLines(note) {
  const chosen = note.verdict && !note.verdict.startsWith("not ");
  const fate = [note.verdict, note.fate].filter(Boolean).join("; ");
  const line = element("p", chosen ? "chosen" : "", element("span", "name", note.name), " ", element("span", "fate", fate));
  return note.says ? [line, element("p", "quote", `It says: ${note.says}\nThe agent did: ${note.work}`)] : [line];
}

function entry(card, subject) {
  const line = card.notes?.find((note) => note.name === subject);
  const breach = card.broken?.some((one) => one.rule === subject);
  return { card, subject, line, tags: line?.tags ?? (subject && !card.withheld ? [breach ? "broken" : "not broken"] : card.tags) };
}

function cardElement({ card, subject, line, tags }) {
  const meta = element("div", "meta", card.time, ...tags.map((tag) => element("span", "tag", tag)));
  const item = element("li", "card", meta);
  if (card.withheld) {
    item.append(element("p", "withheld", "It is marked as sensitive, or was not chosen for judging, so its text is withheld."));
    return item;
  }
  meta.append(element("span", "session", `session ${card.session}`));
  if (subject) item.append(element("p", "subject", subject));
  const notes = [...(line ? [line] : []), ...(card.notes ?? []).filter((note) => note !== line)];
  item.append(element("p", "prompt", card.prompt ?? ""), ...notes.flatMap(noteLines));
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
  const fits = ({ card, tags }) => (!filter.value || tags.includes(filter.value)) && terms.every((term) => searchText(card).includes(term));
  matching = held.filter(fits);
  list.replaceChildren();
  showMore();
}

function showOwnView(view, ofRule) {
  byId("own-view").hidden = !view;
  if (!view) return;
  byId("own-text").textContent = view.text;
  byId("own-text-fold").hidden = !view.text;
  byId("own-changes").replaceChildren(...(view.changes ?? []).map((change) => element("li", "", change)));
  byId("own-measure").textContent = ofRule ? "Followed, of the turns in which it applied" : "Seen, of the times that it was needed";
  byId("own-weeks").hidden = !view.weeks.length;
  byId("own-weeks").tBodies[0].replaceChildren(...view.weeks.map(([week, hits, all]) => {
    const bar = Object.assign(element("meter", ""), { max: all, value: hits });
    return element("tr", "", element("td", "", week), element("td", "r", `${number(hits)} of ${number(all)}`), element("td", "", bar));
  }));
}

function show(count) {
  held = count.cards.map((at, place) => entry(data.cards[at], count.subjects[place] ?? count.subjects[0]));
  showOwnView(count.own_view, count.command.includes(" --rule "));
  byId("rows-title").textContent = count.title;
  byId("rows-about").textContent = count.about;
  byId("rows-command").textContent = count.command + studyFlag();
  byId("rows-left-out").textContent = held.length === count.total ? "" :
    `This page holds the newest ${number(held.length)} of these ${number(count.total)}, and searches only those. The command gives them all.`;
  const tags = new Map();
  for (const tag of held.flatMap((one) => one.tags)) tags.set(tag, (tags.get(tag) ?? 0) + 1);
  filter.replaceChildren(new Option("All", ""), ...[...tags].sort().map(([tag, rows]) => new Option(`${tag} (${number(rows)})`, tag)));
  if (count.own_view) filter.value = ["missed", "broken", ""].find((tag) => !tag || tags.has(tag));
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
  opener?.focus({ preventScroll: true });
  if (dialog.open || !location.hash.startsWith("#rows-")) return;
  if (opener) history.back();
  else history.replaceState(null, "", location.pathname);
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
byId("rows-close").addEventListener("click", () => dialog.close());
byId("rows-more").addEventListener("click", showMore);
search.addEventListener("input", applyFilters);
filter.addEventListener("change", applyFilters);
// Following the link itself would take the focus away from it.
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#rows-"]');
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  opener = link;
  history.pushState(null, "", link.getAttribute("href"));
  followAddress();
});
addEventListener("popstate", followAddress);
for (const command of document.querySelectorAll("code.command")) command.append(studyFlag());
followAddress();

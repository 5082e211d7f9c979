// One row at a time. What the screen shows is what is saved, and one key press or click answers at most one row.

import { Choices } from "./choices.js";
import { count, element, part } from "./dom.js";
import { CHOICE_KEYS, keyOf } from "./keys.js";
import { material } from "./material.js";
import { Problem, call } from "./server.js";

/** A saved row stays until nothing has been pressed for this long, so that no further press lands on a row not yet seen. */
const SHOW_SAVED_MS = 250;
const SLOW_REPLY_MS = 1500;
const SLOW_REPLY = "census label is not answering, so this page is waiting. If it is suspended, type fg in its terminal.";
const UNSAVED = "Your choice is not saved. Answer this row, or press that again to leave without saving.";

const KINDS = {
  notes: { heading: "Choose each note that is relevant", none: "None is relevant", nothing: "no" },
  catalogue: { heading: "Choose each note that this turn needed", none: "It needed none", nothing: "no" },
  rules: { heading: "Mark each rule that applied", none: "No rule applied", nothing: "none applied" },
  answers: { heading: "Your answer" },
};

/** What the server sent: the rater, the question and the rows, with `given` and `worth` as it last stated them. */
let desk;
/** The row on the screen, or the one that was there last while the summary is shown. */
let at = 0;
/** The list on the screen. Null for a question with fixed answers. */
let choices = null;
/** Whether the list is searched by typing. Commands then need Alt, so that no typed letter is taken for one. */
let typing = false;
let busy = false;
/** When a key or button was last pressed in vain, as an answer was on its way. */
let pressedAt = 0;
/** Whether the rater has been told that leaving this row would drop the choice on the screen. */
let cautioned = false;
/** What was typed, or which choices were ticked, between a save and the next row. None of it saves anything. */
let typedAhead = [];

const onRow = () => !part("row").hidden;
const isUnanswered = (given) => given === null;
const isUnsure = (given) => given?.answer === "unsure";
const same = (a, b) => ["answer", "notes", "broken"].every((key) => String(a?.[key] ?? "") === String(b?.[key] ?? ""));
const isUnsaved = () => (choices?.given ? !same(choices.given, desk.given[at]) : Boolean(desk.given[at]?.notes));
const draftKey = () => `draft ${desk.rater} ${desk.question} ${desk.rows[at].row}`;
const offered = () => desk.catalogues[desk.catalogue_of[at]] ?? desk.rows[at].notes.map((name) => ({ name }));

// What is shown.

function warn(...message) {
  part("problem").replaceChildren(...message);
  part("problem").hidden = !message.length;
}

function withdrawCaution() {
  if (cautioned) warn();
  cautioned = false;
}

function inWords(given) {
  if (given.answer === KINDS[desk.kind].nothing) return KINDS[desk.kind].none.toLowerCase();
  if (!given.notes) return given.answer;
  if (desk.kind !== "rules") return given.notes.map((place) => offered()[place].name).join(", ");
  const broken = given.broken?.length ?? 0;
  return `${count(given.notes.length - broken, "rule")} followed, ${broken} broken`;
}

function showProgress() {
  const total = desk.rows.length, answered = desk.given.filter(Boolean).length;
  const unsure = desk.given.filter(isUnsure).length, tooMany = desk.worth.warning;
  Object.assign(part("progress"), { max: total, value: answered });
  part("count").textContent = `${onRow() ? `Row ${at + 1} of ${total}; ` : ""}${answered} answered`;
  const limit = tooMany ? ": too many so far for your labels to correct the judge" : "";
  part("doubts").textContent = unsure ? `${unsure} unsure${limit}` : "";
  part("doubts").classList.toggle("warning", tooMany);
  for (const id of ["next-open", "go-on"]) part(id).disabled = following(isUnanswered) === undefined;
  for (const id of ["next-unsure", "settle"]) part(id).disabled = following(isUnsure) === undefined;
}

function showAnswer() {
  const saved = desk.given[at], draft = choices?.given;
  // Taking every mark away from a saved choice saves nothing, so the line goes on saying what is saved.
  const stored = saved ? `${isUnsaved() ? "Still saved" : "Saved"}: ${inWords(saved)}` : "";
  part("saved").textContent = draft && isUnsaved() ? `Not saved yet: ${inWords(draft)}` : stored;
  withdrawCaution();
  part("save").disabled = !draft;
  part("none").setAttribute("aria-pressed", !draft && saved?.answer === KINDS[desk.kind].nothing);
  part("unsure").setAttribute("aria-pressed", !draft && isUnsure(saved));
}

/** An unsaved choice is kept in this tab, so that a reload does not lose it. */
function choiceChanged() {
  sessionStorage.setItem(draftKey(), JSON.stringify(choices.given));
  showAnswer();
}

function fixedAnswer(answer, place) {
  const key = CHOICE_KEYS[place] ? [element("kbd", "", CHOICE_KEYS[place])] : [];
  const button = element("button", "", ...key, element("bdi", "", answer));
  button.setAttribute("aria-pressed", desk.given[at]?.answer === answer);
  button.onclick = () => save({ answer });
  return button;
}

/** Drop any unsaved choice, and show what is saved for this row, or else the `draft` from before a reload. */
function showSaved(draft) {
  if (!draft) sessionStorage.clear();
  part("search").value = "";
  if (desk.kind === "answers") part("choices").replaceChildren(...desk.choices.map(fixedAnswer));
  else choices = new Choices(offered(), draft ?? desk.given[at], { rules: desk.kind === "rules", keyed: !typing, changed: choiceChanged });
  showAnswer();
  showProgress();
}

/** No button keeps the focus, or Enter would press it in place of saving what is chosen. */
function restFocus() {
  const withKeyboard = matchMedia("(hover: hover)").matches;
  part(!onRow() ? "end" : typing && withKeyboard ? "search" : "reading").focus({ preventScroll: true });
}

function showScreen(row) {
  part("row").hidden = part("stop").hidden = !row;
  part("end").hidden = row;
  scrollTo(0, 0);
  restFocus();
}

/** A long question can fill a small screen by itself. */
function revealPrompt() {
  const top = part("material").getBoundingClientRect().top, panel = part("answering").getBoundingClientRect();
  if (panel.top > header.offsetHeight + 40 && top > panel.top - 120) scrollBy(0, top - header.offsetHeight);
}

function showRow(next, draft) {
  if (next !== at) part("guide").open = false;
  at = next;
  part("material").replaceChildren(...material(desk.rows[at], desk.fields, desk.kind === "notes"));
  part("back").disabled = at === 0;
  showScreen(true);
  showSaved(draft);
  revealPrompt();
}

function showSummary() {
  withdrawCaution();
  const open = desk.given.filter(isUnanswered).length, unsure = desk.given.filter(isUnsure).length;
  const left = [open && `${count(open, "row")} unanswered`, unsure && `${count(unsure, "row")} unsure`].filter(Boolean);
  part("ending").textContent = left.length ? `You have ${left.join(" and ")}` : "Every row has an answer";
  part("worth").textContent = desk.worth.text;
  part("worth").classList.toggle("warning", desk.worth.warning);
  part("finish").classList.toggle("main", !open && !desk.worth.warning);
  showScreen(false);
  showProgress();
}

// What a rater can do.

/** The next other row whose answer passes the test, going round from the last to the first. */
function following(test) {
  const rows = [...desk.given.keys()].filter((row) => test(desk.given[row]));
  return onRow() ? (rows.find((row) => row > at) ?? rows.find((row) => row < at)) : rows[0];
}

/** Where to go once a row is answered: on to more of what it `was`, or else simply on. */
function after(was) {
  if (isUnanswered(was)) return following(isUnanswered);
  if (!isUnsure(was)) return at + 1;
  return following(isUnsure) > at ? following(isUnsure) : following(isUnanswered);
}

const goTo = (row) => (desk.rows[row] ? showRow(row) : showSummary());

async function attempt(failure, action) {
  if (busy) return;
  busy = true;
  typedAhead = [];
  withdrawCaution();
  const slow = setTimeout(() => warn(SLOW_REPLY), SLOW_REPLY_MS);
  try {
    await action(() => (clearTimeout(slow), warn()));
  } catch (error) {
    const command = error.resumable ? [element("code", "", desk?.resume ?? "census label")] : [];
    warn(`${failure}: ${error.message}`, ...command);
  } finally {
    clearTimeout(slow);
    busy = false;
  }
}

const save = (given) => attempt("That was not saved", async (replied) => {
  const reply = await call("PUT", "/answers", { rater: desk.rater, row: desk.rows[at].row, given, replaces: desk.given[at] });
  replied();
  const was = desk.given[at];
  Object.assign(desk, { given: reply.given, worth: reply.worth });
  showSaved();
  restFocus();
  if (reply.conflict) throw new Problem("another tab has answered this row. Its answer is shown. Answer again to replace it.");
  for (let wait = SHOW_SAVED_MS; wait > 0; wait = pressedAt + SHOW_SAVED_MS - performance.now()) {
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
  goTo(after(was));
  for (const key of onRow() ? typedAhead : []) {
    if (typing) choices.search((part("search").value += key));
    else choices.toggle(CHOICE_KEYS.indexOf(key));
  }
});

const finish = () => attempt("This page could not finish", async (replied) => {
  await call("POST", "/finish");
  replied();
  part("last").hidden = true;
  part("ending").textContent = "Finished. You can close this page.";
});

/** Forward is easily taken for "save and go on". So a choice that is not saved holds the rater back once. */
const leaving = (move) => () => {
  if (cautioned || !isUnsaved()) return move();
  warn(UNSAVED);
  cautioned = true;
};

const ACTIONS = {
  save: () => save(choices.given),
  none: () => save({ answer: KINDS[desk.kind].nothing }),
  unsure: () => save({ answer: "unsure" }),
  back: leaving(() => showRow(at - 1)),
  forward: leaving(() => goTo(at + 1)),
  "next-open": leaving(() => goTo(following(isUnanswered))),
  "next-unsure": leaving(() => goTo(following(isUnsure))),
  stop: leaving(showSummary),
  // On the summary.
  review: () => showRow(at),
  "go-on": () => goTo(following(isUnanswered)),
  settle: () => goTo(following(isUnsure)),
  finish,
};

// Keys and clicks.

function press(selector) {
  const button = [...document.querySelectorAll(selector)].find((each) => each.offsetParent);
  button?.click();
  return Boolean(button);
}

/** Keys for a list that is searched by typing. Returns whether the key was one of them. */
function searchKey(event) {
  const search = part("search");
  if (event.key === "ArrowDown" || event.key === "ArrowUp") choices.move(event.key === "ArrowDown" ? 1 : -1);
  else if (event.key === "PageDown" || event.key === "PageUp") scrollBy(0, innerHeight * (event.key === "PageDown" ? 0.4 : -0.4));
  else if (event.key === "Escape" || (event.key === "Enter" && choices.current !== undefined)) {
    if (event.key === "Enter") choices.toggle(choices.current, event.shiftKey && desk.kind === "rules");
    if (search.value) choices.search((search.value = ""));
  } else return event.key === "Enter" && choices.nothingMatches; // It was meant to choose, so it must not save.
  return true;
}

/** Returns whether the key meant anything here. */
function obey(event) {
  const key = keyOf(event), searching = typing && onRow();
  const native = event.target.matches("button, summary") && (key === "Enter" || key === " ");
  // On a Mac, Option with N or U begins ñ or ü. Within a word, that is typing and no answer.
  const accent = searching && event.altKey && part("search").value && !/^[a-z]$/i.test(event.key);
  if (native || accent) return false;
  if (searching && !event.altKey && searchKey(event)) return true;
  if (key === "Enter") return press("#save");
  if (key === "ArrowLeft" || key === "ArrowRight") {
    return !event.altKey && !(searching && part("search").value) && press(`[data-arrow="${key === "ArrowLeft" ? "←" : "→"}"]`);
  }
  if (key.length !== 1) return false;
  if (searching && !event.altKey) return void part("search").focus({ preventScroll: true });
  if (/[A-Z]/.test(key) && (typing || !event.altKey) && press(`[data-key="${key}"]`)) return true;
  if (typing || event.altKey || !onRow() || !CHOICE_KEYS.includes(key)) return false;
  restFocus();
  if (choices) choices.toggle(CHOICE_KEYS.indexOf(key));
  else part("choices").children[CHOICE_KEYS.indexOf(key)]?.click();
  return true;
}

function onKey(event) {
  // Safari marks the Enter that ends an input method's word only by the code 229.
  if (event.ctrlKey || event.metaKey || event.isComposing || (event.key === "Enter" && event.keyCode === 229)) return;
  const edits = event.target === part("search") && event.key !== "Enter" && !event.altKey;
  const scrolls = /^(Arrow(Up|Down)|Page|Home|End|Tab|F\d)/.test(event.key) || (event.key === " " && event.target === part("reading"));
  const ahead = event.key.length === 1 && !event.altKey && !event.repeat && (typing ? event.key : CHOICE_KEYS.find((key) => key === keyOf(event)));
  if (busy && choices && ahead) typedAhead.push(ahead);
  else if (busy && !scrolls && !edits && !event.repeat) pressedAt = performance.now();
  // A key that is held down, or pressed while an answer is on its way, answers nothing.
  if (busy ? !scrolls : event.repeat && !scrolls && !edits) event.preventDefault();
  else if (!busy && obey(event)) event.preventDefault();
}

/** Runs before any button's own handler. The second half of a double click may land on the next row. */
function onClick(event) {
  const answering = event.target.closest("#choices, #answers, #finish");
  if (event.target.closest("button, label") && (busy || (answering && event.detail > 1))) {
    pressedAt = performance.now();
    event.preventDefault();
    event.stopPropagation();
  }
  if (event.detail && event.target.closest("button, label, summary")) setTimeout(restFocus);
}

function setUp() {
  const kind = KINDS[desk.kind], rules = desk.kind === "rules", most = desk.worth.most_unsure;
  typing = desk.catalogues.length > 0 || (desk.kind === "notes" && desk.rows.some((row) => row.notes.length > CHOICE_KEYS.length));
  document.title = part("whose").textContent = `Labelling as ${desk.rater}${desk.trial ? ", for a trial" : ""}`;
  const [, asked, instructions] = /^([^]+?(?:\?\s|$))([^]*)$/.exec(desk.question);
  part("question").textContent = asked;
  part("instructions").textContent = instructions;
  document.body.dataset.layout = typing ? "list" : desk.kind;
  part("choose").textContent = kind.heading;
  part("none").textContent = kind.none ?? "";
  part("resume").textContent = desk.resume;
  part("save").hidden = part("none").hidden = desk.kind === "answers";
  part("searching").hidden = part("search-keys").hidden = !typing;
  part("search").placeholder = rules ? "Search the rules" : "Search names and descriptions";
  part("search-keys").textContent = rules
    ? "↑ ↓ move. Enter marks a rule as followed, and Shift+Enter as broken. With no rule outlined, Enter saves."
    : "↑ ↓ move. Enter chooses a note. With no note outlined, Enter saves.";

  for (const text of document.querySelectorAll("[data-kind]")) text.hidden = text.dataset.kind !== desk.kind;
  part("criterion").textContent = desk.criterion;
  part("undecided").hidden = desk.kind !== "answers" || !desk.undecided.length;
  part("undecided").firstChild.textContent = desk.undecided.map((answer) => `“${answer}”`).join(" or ");
  if (most !== null) part("allowance").textContent = "If more than one in ten of the rows that you reach stay unsure, your labels cannot correct the judge.";
  // On a phone, the guide would push the prompt off the screen.
  part("guide").open = desk.given.every(isUnanswered) && matchMedia("(min-width: 52rem)").matches;

  for (const button of document.querySelectorAll("[data-key]")) {
    button.prepend(element("kbd", "", typing ? (button.dataset.arrow ?? `Alt+${button.dataset.key}`) : button.dataset.key));
  }
  for (const [id, action] of Object.entries(ACTIONS)) part(id).onclick = action;
  part("search").oninput = () => choices.search(part("search").value);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick, true);
  part("status").hidden = false;
}

const header = document.querySelector("header");
new ResizeObserver(() => document.body.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);

attempt("The rows were not loaded", async (replied) => {
  desk = await call("GET", "/rows");
  replied();
  setUp();
  for (at = 0; at < desk.rows.length; at++) {
    const draft = JSON.parse(sessionStorage.getItem(draftKey()));
    if (draft) return showRow(at, draft);
  }
  at = 0;
  const first = following(isUnanswered);
  at = first ?? desk.rows.length - 1;
  goTo(first);
});

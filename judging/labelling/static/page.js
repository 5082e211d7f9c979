// Rows are only ever set as text, never as markup.
"use strict";

const part = (id) => document.getElementById(id);
let sample, at = 0, chosen = new Set(), busy = false;

async function call(method, path, body) {
  const headers = { "X-Token": location.hash.slice(1), "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  } catch {
    throw new Error("That was not saved: census label has stopped. Run it again to go on from here.");
  }
  if (response.status === 403) throw new Error("Open the whole address that census label printed.");
  if (!response.ok) throw new Error(response.status === 507 ? await response.text() : "That was not saved.");
  return response;
}

async function attempt(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
    part("problem").hidden = true;
  } catch (error) {
    part("problem").textContent = error.message;
    part("problem").hidden = false;
  }
  busy = false;
}

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function material(row) {
  const blocks = [["Prompt", row.prompt]];
  if (sample.choices.length && row.notes && !row.note_texts) blocks.push(["Notes", row.notes.join("\n")]);
  (row.note_texts || []).forEach((text, n) => blocks.push([`Note: ${row.notes?.[n] ?? n + 1}`, text]));
  blocks.push(["What the agent said and wrote", row.work]);
  return blocks.filter(([, text]) => text !== undefined).flatMap(([title, text]) => [element("h2", title), element("pre", text)]);
}

const options = () => (sample.choices.length ? sample.choices : sample.rows[at].notes);

function mark() {
  const given = sample.given[at]?.answer;
  [...part("choices").children].forEach((button, n) =>
    button.setAttribute("aria-pressed", sample.choices.length ? given === sample.choices[n] : chosen.has(n)));
  part("none").setAttribute("aria-pressed", given === "no" && !chosen.size);
  part("unsure").setAttribute("aria-pressed", given === "unsure" && !chosen.size);
  part("save").disabled = !chosen.size;
}

function show(next) {
  at = next;
  const total = sample.rows.length, done = sample.given.filter(Boolean).length;
  Object.assign(part("progress"), { max: total, value: done });
  part("count").textContent = (at < total ? `Row ${at + 1} of ${total}; ` : "") + `${done} answered`;
  part("row").hidden = at >= total;
  part("end").hidden = at < total;
  if (at >= total) return;
  chosen = new Set(sample.given[at]?.notes);
  part("question").textContent = sample.question;
  part("material").replaceChildren(...material(sample.rows[at]));
  part("choose").textContent = sample.choices.length ? "Answer" : "Notes: choose each one that is relevant";
  part("choices").replaceChildren(...options().map((name, n) => {
    const button = element("button", "");
    button.append(...(n < 9 ? [element("kbd", n + 1)] : []), element("bdi", name));
    button.onclick = () => choose(n);
    return button;
  }));
  part("save").hidden = part("none").hidden = sample.choices.length > 0;
  part("back").disabled = at === 0;
  mark();
  scrollTo(0, 0);
}

function firstOpen() {
  const open = sample.given.indexOf(null);
  return open < 0 ? sample.rows.length : open;
}

const answer = (given) => attempt(async () => {
  await call("PUT", `/rows/${at}`, given);
  sample.given[at] = given;
  show(at + 1 < sample.rows.length ? at + 1 : firstOpen());
});

function choose(n) {
  if (busy || n >= options().length) return;
  if (sample.choices.length) return answer({ answer: sample.choices[n] });
  if (!chosen.delete(n)) chosen.add(n);
  mark();
}

part("save").onclick = () => answer({ answer: "yes", notes: [...chosen].sort((a, b) => a - b) });
part("none").onclick = () => answer({ answer: "no" });
part("unsure").onclick = () => answer({ answer: "unsure" });
part("back").onclick = part("review").onclick = () => busy || (at > 0 && show(at - 1));
part("finish").onclick = () => attempt(async () => {
  await call("POST", "/finish");
  part("last").hidden = true;
  part("farewell").textContent = "Finished. Close this page, and run: census report";
});

// A click leaves no button in focus, so Enter saves the row and does not press that button again.
addEventListener("click", (event) => event.detail && document.activeElement.blur());
addEventListener("keydown", (event) => {
  if (!sample || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "enter" && document.activeElement.tagName === "BUTTON") return;
  const onRow = at < sample.rows.length;
  const keys = onRow ? { enter: "save", n: "none", u: "unsure", b: "back", arrowleft: "back" } : { b: "review", arrowleft: "review" };
  if (onRow && /^[1-9]$/.test(key)) choose(Number(key) - 1);
  else if (keys[key] && part(keys[key]).offsetParent) part(keys[key]).click();
});

attempt(async () => {
  sample = await (await call("GET", "/rows")).json();
  show(firstOpen());
});

// The texts of a row. All are in a fixed-width font, since any of them may hold code, a trace or a diff.

import { element } from "./dom.js";

const STEP = /^\[(ran|wrote|edited|applied|read|loaded|used)\b.*\]$/;
const DIFF_BEGINS = /^(@@|diff --git |\[edited )/;

/** Each line, with the steps of the agent's work in bold, and a diff's added and removed lines marked. */
function lines(text) {
  let inDiff = false;
  return text.split(/(?<=\n)/).map((line) => {
    inDiff = DIFF_BEGINS.test(line) || (inDiff && /^[-+ \\]/.test(line));
    const mark = STEP.test(line.trimEnd()) ? "step" : inDiff && { "+": "added", "-": "removed" }[line[0]];
    return mark ? element("span", mark, line) : line;
  });
}

/** The titles of the texts that the rater has folded. A note stays folded in every row that has it. */
const folded = new Set();

function block(name, title, text) {
  const body = element("pre", name);
  for (const line of lines(text)) body.append(line);
  const fold = Object.assign(element("details", "", element("summary", "", title), body), { open: !folded.has(title) });
  fold.ontoggle = () => folded[fold.open ? "delete" : "add"](title);
  return [fold];
}

/** Each of the row's `fields`, the prompt first. `namesOffered` where the notes' names stand among the answers. */
export function material(row, fields, namesOffered) {
  const namesElsewhere = namesOffered || fields.some((field) => field.per_note);
  const promptFirst = [...fields].sort((a, b) => (b.name === "prompt") - (a.name === "prompt"));
  return promptFirst.flatMap(({ name, title, per_note }) => {
    if (name === "notes" && namesElsewhere) return [];
    if (per_note) return row[name].flatMap((text, place) => block(name, `${title}: ${row.notes?.[place] ?? place + 1}`, text));
    return block(name, title, [row[name]].flat().join("\n") || "(nothing)");
  });
}

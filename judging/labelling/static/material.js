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

function block(name, title, text) {
  const body = element("pre", name);
  for (const line of lines(text)) body.append(line);
  return [element("h2", "", title), body];
}

/** Each of the row's `fields`. `namesOffered` where the notes' names stand among the answers. */
export function material(row, fields, namesOffered) {
  const namesElsewhere = namesOffered || fields.some((field) => field.per_note);
  return fields.flatMap(({ name, title, per_note }) => {
    if (name === "notes" && namesElsewhere) return [];
    if (per_note) return row[name].flatMap((text, place) => block(name, `${title}: ${row.notes?.[place] ?? place + 1}`, text));
    return block(name, title, [row[name]].flat().join("\n") || "(nothing)");
  });
}

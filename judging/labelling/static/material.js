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

function block(title, text) {
  const body = element("pre", "");
  for (const line of lines(text)) body.append(line);
  return [element("h2", "", title), body];
}

/** `namesOffered` where the notes' names stand among the answers, and need not be repeated here. */
export function material(row, namesOffered) {
  const blocks = [["The prompt that the agent was sent", row.prompt]];
  if (!namesOffered && row.notes && !row.note_texts) blocks.push(["The notes' names", row.notes.join("\n")]);
  (row.note_texts ?? []).forEach((text, place) => blocks.push([`Note: ${row.notes?.[place] ?? place + 1}`, text]));
  blocks.push(["The work: what the agent then said and wrote", row.work]);
  return blocks.filter(([, text]) => text !== undefined).flatMap(([title, text]) => block(title, text));
}

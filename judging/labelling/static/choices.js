// The list from which a rater chooses notes, or in which they mark rules. It holds one row's unsaved choice.

import { count, element, part } from "./dom.js";
import { CHOICE_KEYS } from "./keys.js";

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const HEADINGS_AND_RULE = /^(?:\[(.+?)\] )?([^]*)$/;
const inOrder = (places) => [...places].sort((a, b) => a - b);

export class Choices {
  #entries; #rules; #keyed; #changed; #sections;
  #chosen; #broken;
  #listed = [];
  #lines = [];
  /** The place in `#listed` from which the arrows go on, after a choice has taken the outline away. */
  #last = -1;
  /** The place in `#listed` that Enter would choose, or -1. */
  #current = -1;

  /** `entries` have a name, and perhaps `about`. `changed` is called whenever the choice changes. */
  constructor(entries, saved, { rules, keyed, changed }) {
    this.#entries = entries;
    this.#rules = rules;
    this.#keyed = keyed;
    this.#changed = changed;
    this.#chosen = new Set(saved?.notes);
    this.#broken = new Set(saved?.broken);
    this.#sections = [...new Set([...entries.keys()].map((place) => this.#section(place)))];
    this.search("");
  }

  /** The headings that a rule stands under. A note has none. */
  #section(place) {
    return (this.#rules && HEADINGS_AND_RULE.exec(this.#entries[place].about ?? "")[1]) || "";
  }

  /** The answer that the list shows, or null while nothing is chosen. */
  get given() {
    const notes = inOrder(this.#chosen), broken = inOrder(this.#broken);
    if (!notes.length) return null;
    if (!this.#rules) return { answer: "yes", notes };
    return broken.length ? { answer: "broken", notes, broken } : { answer: "followed", notes };
  }

  /** List the entries that hold every word. With no words, all of them: the chosen first, so that none is unseen. */
  search(query) {
    const words = folded(query).split(/\s+/).filter(Boolean);
    const holds = (text) => words.every((word) => folded(text).includes(word));
    const name = (place) => (this.#rules ? "" : this.#entries[place].name);
    const first = words.length ? (place) => holds(name(place)) : (place) => !this.#keyed && this.#chosen.has(place);
    const matching = [...this.#entries.keys()].filter((place) => holds(`${name(place)} ${this.#entries[place].about ?? ""}`));
    if (this.#rules) matching.sort((a, b) => this.#sections.indexOf(this.#section(a)) - this.#sections.indexOf(this.#section(b)));
    this.#listed = [...matching.filter(first), ...matching.filter((place) => !first(place))];
    const lines = (this.#lines = this.#listed.map((place) => this.#line(place)));
    const section = (at) => (at < 0 ? "" : this.#section(this.#listed[at]));
    const headed = lines.flatMap((line, at) => (section(at) === section(at - 1) ? [line] : [element("h3", "", section(at) || "With no heading"), line]));
    part("choices").replaceChildren(...(lines.length ? headed : [element("p", "", "Nothing matches.")]));
    this.#last = -1;
    const all = count(this.#entries.length, this.#rules ? "rule" : "note");
    part("listed").textContent = words.length ? `${lines.length} of ${all}` : all;
    part("choices").scrollTop = 0;
    this.#highlight(words.length ? 0 : -1);
  }

  move(step) {
    const from = this.#current < 0 ? this.#last : this.#current;
    this.#last = -1;
    this.#highlight(Math.max(-1, Math.min(from + step, this.#listed.length - 1)));
  }

  /** The entry that Enter would choose, if there is one. */
  get current() {
    return this.#listed[this.#current];
  }

  get nothingMatches() {
    return !this.#listed.length;
  }

  /** Choose an entry, or mark a rule. The same again undoes it. */
  toggle(place, broken = false) {
    if (place >= this.#entries.length) return;
    const undo = this.#chosen.has(place) && this.#broken.has(place) === broken;
    this.#chosen[undo ? "delete" : "add"](place);
    this.#broken[broken && !undo ? "add" : "delete"](place);
    const line = this.#lines[(this.#last = this.#listed.indexOf(place))];
    this.#mark(line, place);
    line.scrollIntoView({ block: "nearest" });
    this.#highlight(-1);
    this.#changed();
  }

  #highlight(current) {
    const lines = this.#lines;
    lines[this.#current]?.classList.remove("current");
    this.#current = current;
    if (this.current === undefined) return;
    lines[current].classList.add("current");
    lines[current].scrollIntoView({ block: "nearest" });
  }

  #line(place) {
    const { name, about } = this.#entries[place];
    let line;
    if (this.#rules) {
      const marks = [element("button", "followed", "Followed"), element("button", "broken", "Broken")];
      marks.forEach((button, at) => (button.onclick = () => this.toggle(place, at === 1)));
      const rule = HEADINGS_AND_RULE.exec(about ?? name)[2];
      const text = element("bdi", "", element("span", rule.includes("```") ? "code" : "", rule));
      line = element("div", "choice rule", text, element("span", "marks", ...marks));
    } else {
      const box = Object.assign(element("input", ""), { type: "checkbox", onchange: () => this.toggle(place) });
      const key = this.#keyed ? [element("kbd", "", CHOICE_KEYS[place])] : [];
      line = element("label", "choice", box, ...key, element("bdi", "", name, element("small", "", about ?? "")));
    }
    // Tab would have to cross hundreds of entries to reach the buttons below. The arrows move among them instead.
    if (!this.#keyed) for (const control of line.querySelectorAll("input, button")) control.tabIndex = -1;
    this.#mark(line, place);
    return line;
  }

  #mark(line, place) {
    const chosen = this.#chosen.has(place), broken = this.#broken.has(place);
    if (!this.#rules) line.querySelector("input").checked = chosen;
    line.querySelector(".followed")?.setAttribute("aria-pressed", chosen && !broken);
    line.querySelector(".broken")?.setAttribute("aria-pressed", broken);
  }
}

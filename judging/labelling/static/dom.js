// Rows and names are only ever set as text, never as markup.

export const part = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

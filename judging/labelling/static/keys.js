// Which key was meant, on any keyboard layout.

/** A list's keys: the digits, and then each letter that is no command. A longer list is searched by typing. */
export const CHOICE_KEYS = [..."1234567890CDEGHIJKLMOPRTVWXYZ"];

/**
 * The digit or capital letter that a key press stands for, or else the key's own name.
 * A Latin letter is taken as typed. Otherwise the key's place decides, as on French and Russian keyboards.
 */
export function keyOf(event) {
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toUpperCase();
  return /^(?:Digit|Key)(.)$/.exec(event.code)?.[1] ?? event.key;
}

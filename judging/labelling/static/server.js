// Requests to `census label`, and what to tell the rater when one fails.

// Read once: this page's rows came from the server with this token, and its answers may go to no other.
const token = location.hash.slice(1);

// Pasting a new address into an old tab changes only the fragment, for which a browser loads nothing.
addEventListener("hashchange", () => location.reload());

export class Problem extends Error {
  /** `resumable` where running the command again is the remedy. */
  constructor(message, resumable = false) {
    super(message);
    this.resumable = resumable;
  }
}

const STOPPED = "census label has stopped. Earlier answers are safe. To go on, run this and open the new address:";
const STALE = "this page's address is out of date, or is not whole. Open the address that census label last printed.";

/** The reply's JSON, if it has any. `conflict` is set where another tab has answered the row. */
export async function call(method, path, body) {
  const headers = { "X-Token": token, "Content-Type": "application/json" };
  let response, text;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Problem(STOPPED, true);
  }
  if (response.ok || response.status === 409) return text && { ...JSON.parse(text), conflict: !response.ok };
  if (response.status === 403) throw new Problem(STALE);
  if (response.status === 503) throw new Problem(STOPPED, true);
  if (response.status === 507) throw new Problem(`the study's folder cannot be written to (${text}). Mend that, and answer again.`);
  throw new Problem(`census label refused it (error ${response.status}). Reload this page.`);
}

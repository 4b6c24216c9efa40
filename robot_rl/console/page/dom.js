// Text reaches the page only as text nodes, so that no name or note can become markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** Writing the same text again would still cost a layout, ten times a second. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const shown = new WeakMap();

/** Rebuild an element's children from `items`, if those have changed. */
export function fill(element, items, build) {
  const key = JSON.stringify(items);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  const children = document.createDocumentFragment();
  for (const item of items) children.append(build(item));
  element.replaceChildren(children);
}

export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
export const percent = (share) => `${Math.round(100 * share)}%`;

/** Lay `box` over a picture, at left, top, right and bottom as shares of it. */
export function place(box, [left, top, right, bottom]) {
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
}

export function legend(element, entries) {
  fill(element, entries, ([text, colour]) => {
    const entry = make("span", "", text);
    entry.style.setProperty("--dot", colour);
    return entry;
  });
}

export const ENDINGS = {
  success: "Success",
  failure: "Failure",
  timeout: "Time-out",
  paused: "Paused",
  interrupted: "Interrupted",
  discard: "Discarded",
};

export function showEnding(chip, ending, prefix = "") {
  chip.dataset.ending = ending ?? "";
  write(chip, ending ? prefix + (ENDINGS[ending] ?? ending) : "");
  return chip;
}

let toastTimer;

export function toast(text, refused = false) {
  write($("toast"), text);
  $("toast").classList.toggle("refused", refused);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => write($("toast"), ""), refused ? 8000 : 2500);
}

/** `work` as a handler, which shows its error. */
export const reporting = (work) => (...given) => work(...given).catch((error) => toast(error.message, true));

/** GET, or POST with a `body`. It throws the server's reason for a refusal. */
export async function call(path, body) {
  const post = body === undefined ? {} : { method: "POST", body: JSON.stringify(body), keepalive: true };
  const reply = await fetch(path, { ...post, signal: AbortSignal.timeout(60000) }).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

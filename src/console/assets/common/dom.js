// Building and finding elements. Strings always become text nodes, never markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * The element that the page is known to hold.
 * @template {Element} [E=HTMLElement]
 * @param {string} id
 * @param {new () => E} [kind]
 */
export function byId(id, kind) {
  /** @type {Element | null} */
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? Element))) throw new Error(`the page has no #${id}`);
  return /** @type {E} */ (element);
}

/**
 * Replaces the children only if they differ, so that focus and selection stay and a screen reader
 * does not repeat itself every second.
 * @param {Element} element
 * @param {Child[]} children
 */
export function show(element, ...children) {
  const next = fill(/** @type {Element} */ (element.cloneNode()), {}, children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

/**
 * @param {string} id of a form
 * @param {(fields: Record<string, string>, form: HTMLFormElement) => void} handle
 */
export function onSubmit(id, handle) {
  const form = byId(id, HTMLFormElement);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = [...new FormData(form, event.submitter)];
    handle(Object.fromEntries(fields.map(([name, value]) => [name, `${value}`.trim()])), form);
  });
}

/** @param {number} seconds */
export function minutesAndSeconds(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  return `${Math.floor(whole / 60)}:${`${whole % 60}`.padStart(2, "0")}`;
}

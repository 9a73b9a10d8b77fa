/** @typedef {Node | string | false | undefined | readonly (Node | string | false | undefined)[]} Child */

const svgTags = ["svg", "rect"];

/**
 * Makes an element. Strings become text nodes: nothing on this page is ever parsed as HTML.
 * @param {string} tag
 * @param {Record<string, string | number | false | undefined>} attributes
 * @param {Child[]} children
 * @returns {Element}
 */
export function h(tag, attributes, ...children) {
  const element = svgTags.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  element.append(...children.flat().filter((child) => child !== undefined && child !== false));
  return element;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

/**
 * @param {Element} parent
 * @param {readonly Node[]} wanted
 */
function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  for (const [index, fresh] of wanted.entries()) {
    const old = present[index];
    if (!old) parent.append(fresh);
    else if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName) {
      patchAttributes(old, fresh);
      patchChildren(old, [...fresh.childNodes]);
    } else if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
  }
  for (const extra of present.slice(wanted.length)) extra.remove();
}

/**
 * Changes only what differs, so that selected text survives. The focus follows its `data-key` when rows move.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  patchChildren(parent, [...h("div", {}, ...children).childNodes]);
  if (focused) focusKey(focused);
}

/** @param {string} key */
export function focusKey(key) {
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

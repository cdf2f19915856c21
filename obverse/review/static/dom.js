// Making and updating elements. Texts only ever become text nodes, so they are never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

const SHAPES = new Set(["svg", "g", "line", "circle", "text"]);

/** @param {Child[]} children */
const nodes = (children) =>
  children.flatMap((child) =>
    child ? [typeof child === "string" ? document.createTextNode(child) : child] : [],
  );

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function make(tag, attributes = {}, ...children) {
  const element = SHAPES.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * Makes an element hold these children, and touches only what differs. So news from the server
 * takes away no focus, selection or half-made click. An element with an id stands for one thing,
 * and is never reused for another.
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, ...children) {
  const holder = byId(id);
  const hadFocus = holder.contains(document.activeElement);
  patchChildren(holder, nodes(children));
  if (hadFocus && !holder.contains(document.activeElement)) {
    holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  }
}

/** @param {Node | undefined} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/** @param {Node} holder @param {Node[]} fresh */
function patchChildren(holder, fresh) {
  const wanted = new Set(fresh.map(idOf));
  const named = new Map([...holder.childNodes].map((node) => [idOf(node), node]));
  for (const [id, node] of named) if (id && !wanted.has(id)) node.remove();
  for (const [at, node] of fresh.entries()) {
    const there = holder.childNodes[at];
    const old = idOf(node) ? named.get(idOf(node)) : idOf(there) ? undefined : there;
    const placed = old?.nodeName === node.nodeName ? patch(old, node) : node;
    if (placed !== there) holder.insertBefore(placed, there ?? null);
  }
  while (holder.childNodes.length > fresh.length) holder.lastChild?.remove();
}

/** @param {Node} old @param {Node} fresh */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) {
      if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    patchChildren(old, [...fresh.childNodes]);
  } else old.nodeValue = fresh.nodeValue;
  return old;
}

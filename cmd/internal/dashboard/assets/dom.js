// Building and updating the page. Strings become text nodes and are never parsed, so recorded text stays text.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * Makes an element from a selector such as "a.card.wide". A function is an event handler, such as onclick.
 * @param {string} selector
 * @param {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} attributes
 * @param {...(Child | Child[])} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (name === "style") element.style.cssText = String(value); // the content security policy forbids the attribute
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child !== false && child !== null && child !== undefined) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** @param {Node} node */
const identity = (node) => node.nodeName + (node instanceof HTMLElement ? node.id : "");

/**
 * Makes parent's children look like wanted while keeping the nodes that it can, so that a live update
 * disturbs no focus, selection, open detail or drag.
 * @param {Node} parent
 * @param {Node[]} wanted
 */
export function patch(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(identity(node), [...(spare.get(identity(node)) ?? []), node]);
  const nodes = wanted.map((node) => {
    const kept = spare.get(identity(node))?.shift();
    if (kept) update(kept, node);
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} kept
 * @param {Node} wanted
 */
function update(kept, wanted) {
  if (!(kept instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (kept.nodeValue !== wanted.nodeValue) kept.nodeValue = wanted.nodeValue;
    return;
  }
  if (kept instanceof HTMLCanvasElement) return; // its chart looks after it
  for (const name of new Set([...kept.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === kept.getAttribute(name)) continue; // the reader opens and closes details
    if (name === "style") kept.style.cssText = wanted.style.cssText;
    else if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
  kept.onclick = wanted.onclick;
  kept.oninput = wanted.oninput;
  patch(kept, [...wanted.childNodes]);
}

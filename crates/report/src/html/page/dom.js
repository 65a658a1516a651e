// Describes elements, and changes the document only where it differs from the description. So an
// update keeps the reader's focus, selection and scroll position, and no text is parsed as markup.

/**
 * Attributes, with `on...` for handlers, `style` for CSS properties, `key` for what identifies the
 * element among its siblings, and `after` for a function to call with the updated element.
 * @typedef {Record<string, any>} Props
 */
/** @typedef {{tag: string, props: Props, children: (View | string)[]}} View */
/** @typedef {View | string | false | null | undefined} Child */

/** @type {WeakMap<Node, {props: Props, nodes: Map<string, ChildNode>}>} */
const shown = new WeakMap();

/**
 * @param {string} tag
 * @param {Props} [props]
 * @param {(Child | Child[])[]} children
 * @returns {View}
 */
export function h(tag, props = {}, ...children) {
  const kept = /** @type {(View | string)[]} */ (children.flat().filter(Boolean));
  return { tag, props, children: kept };
}

/**
 * Makes an element match a view.
 * @param {HTMLElement} element
 * @param {View} view
 */
export function update(element, view) {
  const focused = document.activeElement;
  patch(element, view);
  // Moving an element, as when its row changes places, takes the focus from it.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

/**
 * @param {HTMLElement} element
 * @param {View} view
 */
function patch(element, { props, children }) {
  const before = shown.get(element);
  for (const name of Object.keys({ ...before?.props, ...props })) {
    if (props[name] !== before?.props[name]) setProp(element, name, props[name]);
  }
  /** @type {Map<string, ChildNode>} */
  const nodes = new Map();
  /** @type {Map<string, number>} */
  const repeats = new Map();
  for (const child of children) {
    const kind =
      typeof child === "string" ? "" : `${child.tag} ${child.props.key ?? child.props.class}`;
    repeats.set(kind, (repeats.get(kind) ?? 0) + 1);
    const key = `${repeats.get(kind)} ${kind}`;
    nodes.set(key, patchedChild(before?.nodes.get(key), child));
  }
  before?.nodes.forEach((node, key) => nodes.has(key) || node.remove());
  let next = element.firstChild;
  for (const node of nodes.values()) {
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
  shown.set(element, { props, nodes });
  props.after?.(element);
}

/**
 * @param {ChildNode | undefined} node
 * @param {View | string} child
 */
function patchedChild(node, child) {
  if (typeof child === "string") {
    if (node && node.nodeValue !== child) node.nodeValue = child;
    return node ?? document.createTextNode(child);
  }
  const element = node instanceof HTMLElement ? node : document.createElement(child.tag);
  patch(element, child);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {any} value
 */
function setProp(element, name, value) {
  if (name === "key" || name === "after") return;
  if (name.startsWith("on")) {
    Object.assign(element, { [name]: value ?? null });
  } else if (name === "style") {
    // The content security policy forbids the attribute.
    for (const [property, setting] of Object.entries(value ?? {})) {
      element.style.setProperty(property, String(setting));
    }
  } else if (value === undefined) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

// Every node is built here, and a string only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.button", attrs({ href }), ...children). A child that is null, undefined or false is left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElement(name || "div"), classes, rest);
}

export function svg(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElementNS(SVG, name), classes, rest);
}

function fill(node, classes, rest) {
  // Stored data is never a DOM node, but it may be an object: only `attrs` marks attributes.
  const given = rest[0] instanceof Attributes ? rest.shift().values : {};
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(given)) {
    if (value == null || value === false) continue;
    if (name === "style") Object.assign(node.style, value);
    else if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of rest.flat(Infinity)) {
    if (child == null || child === false) continue;
    node.append(child instanceof Node || typeof child !== "object" ? child : JSON.stringify(child));
  }
  return node;
}

class Attributes {
  constructor(values) {
    this.values = values;
  }
}

export const attrs = (values) => new Attributes(values);

/** Make *parent* hold *children*, touching only what differs, so selection, focus and scroll stay.
 *  A node that stays keeps its listeners: use it for content whose listeners do not vary. */
export function patch(parent, ...children) {
  patchChildren(parent, h("div", children));
}

function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, index) => {
    const present = old.childNodes[index];
    if (!present) old.append(node);
    else if (present.nodeName !== node.nodeName) present.replaceWith(node);
    else if (!present.isEqualNode(node)) patchNode(present, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function patchNode(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

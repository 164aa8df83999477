// Building the document. Children are nodes or text, so nothing is ever parsed as markup.

export const $ = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const present = (children) => children.filter((child) => child || child === 0);

// The selector is a tag and its classes, as in "p.card.bad".
export function make(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  Object.assign(node, { className: classes.join(" ") }, properties);
  node.append(...present(children));
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...present(children));

export const button = (text, onclick, properties) =>
  make("button", { type: "button", onclick, ...properties }, text);

// Shows the node while it has a text. A screen reader hears only of a change.
export function say(node, text) {
  node.hidden = !text;
  if (text && node.textContent !== text) node.textContent = text;
}

// A list whose items keep their nodes, and so their focus and whatever was typed in them, for as
// long as their keys stay the same. `create(item)` returns a view, which has a `node`.
export function keptList(container, keyOf, create) {
  let views = new Map();
  return (items) => {
    const before = views;
    views = new Map();
    for (const item of items) {
      const key = JSON.stringify(keyOf(item));
      views.set(key, before.get(key) ?? create(item));
    }
    for (const [key, { node }] of before) if (!views.has(key)) node.remove();
    return [...views.values()].map((view, index) => {
      const there = container.children[index] ?? null;
      if (there !== view.node) container.insertBefore(view.node, there);
      return view;
    });
  };
}

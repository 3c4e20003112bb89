// Making elements. Text from logs reaches the document only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const count = (size, noun) => `${number(size)} ${noun}${size === 1 ? "" : "s"}`;

// Children that are false, null or empty are left out.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const withProperties = (node, properties) => Object.assign(node, properties);
const inOwnDirection = (tag, className, text) => withProperties(element(tag, className, text), { dir: "auto" });
const fold = (summary, ...children) => element("details", "", element("summary", "", summary), ...children);

function badgeNode(badge) {
  const node = byId(`badge-${badge.tone}`).content.firstElementChild.cloneNode(true);
  node.append(badge.word);
  return node;
}

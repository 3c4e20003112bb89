// Counting the cases that did not pass by cause, tag, stop reason, answer or a metadata key.
const MOST_GROUPS = 100;

function facetValues(cases, index, by) {
  const facets = cases.texts.get(index)?.facets;
  if (facets) return facets[by] ?? ["(none)"];
  const status = cases.statusAt(index);
  if (!status.words.some((word) => cases.notPassed.includes(word))) return [];
  if (by === "tag") return status.tags.length ? status.tags : ["(none)"];
  return [status.ran ? "(text not on this page)" : "(never ran)"];
}

function offerMetadataKeys(cases) {
  const offered = new Set(Array.from(byId("by").options, (option) => option.value));
  const keys = new Set();
  for (const { facets } of cases.texts.values()) for (const key in facets) if (!offered.has(key)) keys.add(key);
  for (const key of [...keys].sort()) byId("by").append(new Option(`Group by ${key}`, key));
}

function drawGroups(cases, filter, indexes, choose) {
  const sizes = new Map();
  for (const index of indexes) for (const value of facetValues(cases, index, filter.by)) sizes.set(value, (sizes.get(value) ?? 0) + 1);
  const groups = [...sizes].filter(([, size]) => size > 1 || filter.by !== "answer").sort((one, other) => other[1] - one[1]);
  const buttons = groups.slice(0, MOST_GROUPS).map(([value, size]) => {
    const button = element("button", "", element("b", "", number(size)), inOwnDirection("span", "", value));
    button.style.setProperty("--share", `${(100 * size) / indexes.length}%`);
    button.setAttribute("aria-pressed", value === filter.group);
    return withProperties(button, { onclick: () => choose(value === filter.group ? "" : value) });
  });
  const kind = filter.by === "answer" ? "repeated answer" : "group";
  const cut = groups.length > MOST_GROUPS ? ` These are the largest ${MOST_GROUPS}.` : "";
  const summary = `${count(indexes.length, "case")} did not pass: ${count(groups.length, kind)}.${cut}`;
  byId("groups").hidden = !filter.by;
  byId("groups").replaceChildren(element("p", "soft small", summary), ...buttons);
}

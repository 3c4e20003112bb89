// One case in the list: a line that opens to the whole case.
function preview(className, value = "") {
  const line = value.trim().slice(0, 600).replace(/\s+/g, " ");
  return inOwnDirection("span", `preview ${className}`, line.length > 140 ? `${line.slice(0, 139)}…` : line);
}

function rowSummary(cases, index, filter) {
  const status = cases.statusAt(index);
  const sides = cases.texts.get(index)?.sides;
  const shown = sides && shownAttempt(sides[0]);
  const run = cases.runs.length > 1 && element("span", "run soft", cases.runs[status.run].name);
  return element("summary", "",
    badgeNode(standing(cases, status, filter).badge ?? status.badge),
    element("span", "", element("code", "id", cases.ids[index]), run),
    shown && preview("", shown.question ?? shown.input),
    preview("soft", shown ? shown.trouble?.[0][1] ?? (shown.answer || shown.cause) : status.checks.find((check) => check.note)?.note));
}

function rowBody(cases, index, address) {
  const status = cases.statusAt(index);
  const chips = element("ul", "checks",
    status.checks.map((check) => element("li", "", badgeNode(check.badge), element("span", "", [check.name, check.note].filter(Boolean).join(": ")))),
    cases.runs.length > 1 && element("li", "soft", cases.runs[status.run].title),
    status.tags.map((tag) => element("li", "soft", `tag: ${tag}`)));
  return element("div", "body", element("div", "case-head", chips, copyLinkButton(address)),
    exceptionsOf(cases, status).map((message) => inOwnDirection("p", "exception", message)), detailNode(cases, index));
}

function caseRow(cases, index, filter, open, onToggle) {
  const node = element("details", "case", rowSummary(cases, index, filter));
  const fill = () => node.childElementCount === 1 && node.append(rowBody(cases, index, () => addressOf(cases, filter, index)));
  if (open) fill();
  // The browser also reports a row that was made open, which is no act of the reader's.
  node.ontoggle = () => {
    fill();
    if (node.open !== open) onToggle(index, (open = node.open));
  };
  return withProperties(node, { open });
}

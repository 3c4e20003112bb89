// A judge's or a jury's verdict. Members that are all requirements make a table, worst first. Any other jury is a tree.
const why = (text, className = "soft") => text && inOwnDirection("p", `why ${className}`, text);

function verdictNodes(name, view, verdictBadges) {
  const status = (row) => badgeNode(verdictBadges.find(([known]) => known === row.status)[1]);
  const title = (row) => [element("b", "", row.name), row.notes && element("span", "soft", ` (${row.notes.join(", ")})`)];
  const reasons = (row) => [why(row.reasoning), why(row.rejected)];
  const branch = (row) => {
    const node = element("li", "", status(row), " ", title(row), why(row.requirement, ""), reasons(row));
    node.style.setProperty("--depth", row.depth);
    return node;
  };
  const line = (row) =>
    element("tr", "", [[status(row)], [...title(row), why(row.requirement, "")], reasons(row)].map((cell) => element("td", "", cell)));
  const [own, ...members] = view.rows;
  const tabular = members.length > 0 && members.every((row) => row.requirement && row.depth === 1);
  return [
    element("ul", "tree", [{ ...own, name }, ...(tabular ? [] : members)].map(branch)),
    tabular && element("table", "",
      element("thead", "", element("tr", "", ["Result", "Requirement", "Reason"].map((head) => element("th", "", head)))),
      element("tbody", "", verdictBadges.flatMap(([known]) => members.filter((row) => row.status === known)).map(line))),
    view.reliance && element("p", "why", view.withheld && element("b", "", "Withheld. "), view.reliance),
    ...(view.observations ?? []).map((note) => why(`Observed: ${note}`)),
    view.calls && element("p", "soft", view.calls.join("; ")),
    ...(view.replies ?? []).map((reply) => fold("The judge's reply", inOwnDirection("pre", "text", reply))),
  ];
}

// Which cases a filter lets through. Every value of a filter is text, so that an address can hold it.
const NO_FILTER = { show: "All", search: "", in: "", check: "", tag: "", finding: "", by: "", group: "" };

// With one check chosen, a case's badge and its words are those of that check.
function standing(cases, status, { check, show }) {
  if (!check) return status;
  const badges = cases.badges.filter((badge) => status.checks.some((own) => own.name === check && own.badge === badge));
  const blocksCheck = (finding) => finding.blocks && (finding.check === null || finding.check === check);
  return {
    badge: badges.find((badge) => badge.word === show) ?? badges[0],
    words: badges.map((badge) => badge.word),
    blocking: status.blocking && status.findings.some((at) => blocksCheck(cases.findings[at])),
  };
}

const isShown = (state, show) => show === "All" || (show === "Blocking" ? state.blocking : state.words.includes(show));

// `sizes` counts the cases behind each of the `shows` buttons, and `unsearched` those whose text is not on the page.
function applyFilter(cases, filter, shows) {
  const words = folded(filter.search).split(/\s+/).filter(Boolean);
  const states = cases.statuses.map((status) => standing(cases, status, filter));
  const wanted = cases.statuses.map((status, at) =>
    states[at].badge && (!filter.in || cases.runs[status.run].id === filter.in) &&
    (!filter.tag || status.tags.includes(filter.tag)) && (!filter.finding || status.findings.includes(Number(filter.finding))));
  const found = { matches: [], ungrouped: [], sizes: shows.map(() => 0), unsearched: 0 };
  cases.statusOf.forEach((at, index) => {
    if (!wanted[at]) return;
    const shown = isShown(states[at], filter.show);
    if (shown && words.length && cases.statuses[at].ran && !cases.texts.has(index)) found.unsearched += 1;
    if (!words.every((word) => searchText(cases, index).includes(word))) return;
    if (shown && filter.by && states[at].words.some((word) => cases.notPassed.includes(word))) found.ungrouped.push(index);
    if (filter.group && !facetValues(cases, index, filter.by).includes(filter.group)) return;
    shows.forEach((show, place) => (found.sizes[place] += isShown(states[at], show)));
    if (shown) found.matches.push(index);
  });
  const ranks = states.map((state) => cases.badges.indexOf(state.badge) + (state.blocking ? 0 : cases.badges.length));
  if (filter.check) found.matches.sort((one, other) => ranks[cases.statusOf[one]] - ranks[cases.statusOf[other]]);
  return found;
}

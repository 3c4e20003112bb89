// The address holds the filter and the open case, so that a reload or a link shows the same thing.
function addressOf(cases, filter, index) {
  const fields = new URLSearchParams();
  if (index !== null) {
    fields.set("case", cases.ids[index]);
    if (cases.runs.length > 1) fields.set("run", cases.runs[cases.statusAt(index).run].id);
    if (cases.baselineOnly.has(index)) fields.set("of", "baseline");
  }
  for (const key in NO_FILTER) if (filter[key] !== NO_FILTER[key]) fields.set(key, filter[key]);
  return `${location.href.split("#")[0]}#${fields}`;
}

// `offers` says whether a filter can have a value on this page. `problems` name what the page lacks.
function readAddress(cases, offers) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const found = { filter: { ...NO_FILTER }, index: null, problems: [] };
  for (const [key, value] of fields) {
    if (!Object.hasOwn(NO_FILTER, key)) continue;
    if (offers(key, value)) found.filter[key] = value;
    else found.problems.push(`The link's filter ${key}=${value} is not on this page.`);
  }
  if (!found.filter.by) found.filter.group = "";
  const [id, run] = [fields.get("case"), fields.get("run")];
  if (id === null) return found;
  const named = [...cases.ids.keys()].filter((index) =>
    cases.ids[index] === id && (run === null || cases.runs[cases.statusAt(index).run].id === run));
  const exact = named.filter((index) => cases.baselineOnly.has(index) === fields.has("of"));
  const candidates = exact.length ? exact : named;
  if (candidates.length === 1) [found.index] = candidates;
  else if (!candidates.length) found.problems.push(`This page has no case “${id}”${run === null ? "" : ` in the run ${run}`}.`);
  else {
    found.problems.push(`${count(candidates.length, "run")} have a case “${id}”, and the link does not say which.`);
    found.among = candidates;
  }
  return found;
}

function copyLinkButton(address) {
  const button = element("button", "copy", "Copy link");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(address());
      button.textContent = "Link copied";
    } catch {
      button.replaceWith(element("code", "command", address()));
    }
  };
  return button;
}

// What a search looks through: a case's id, run, tags and causes, and all that was asked, said and judged.
const NOT_SEARCHED = new Set(["label", "title", "badge", "log", "role", "scorer", "name", "path", "status", "conclusion", "stop_reason"]);
const folded = (text) => text.normalize("NFKC").toLowerCase();

function stringsIn(value, found = []) {
  if (typeof value === "string") found.push(value);
  else if (value) for (const key in value) if (!NOT_SEARCHED.has(key)) stringsIn(value[key], found);
  return found;
}

function searchText(cases, index) {
  const status = cases.statusAt(index);
  const text = cases.texts.get(index);
  status.searched ??= folded([cases.runs[status.run].name, ...status.words, ...status.tags, ...status.checks.map((check) => check.note), ...exceptionsOf(cases, status)].join("\n"));
  if (!text) return `${folded(cases.ids[index])}\n${status.searched}`;
  return (text.searched ??= `${status.searched}\n${folded(stringsIn(text.sides, [cases.ids[index]]).join("\n"))}`);
}

"use strict";
// Text from logs reaches the document only through textContent, or in markup that was escaped when written.
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const PAGE = 50;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function badge(mark) {
  const node = byId(`badge-${mark.tone}`).content.firstElementChild.cloneNode(true);
  node.append(mark.word);
  return node;
}

function setUpTheme() {
  const root = document.documentElement;
  const dark = () => (root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const label = () => (byId("theme").textContent = dark() ? "Light theme" : "Dark theme");
  byId("theme").onclick = () => {
    root.dataset.theme = dark() ? "light" : "dark";
    label();
  };
  label();
}

// Cases that came out alike share one entry of `groups`, so a filter is worked out once for each group.
function setUpCases(data) {
  const { ids, groupOf, marks, runs } = data;
  const states = data.checks.map(([name, mark, note]) => ({ name, mark: marks[mark], note }));
  const groups = data.groups.map(([run, mark, words, checks, tags, findings, blocking, ran]) =>
    ({ run, mark: marks[mark], words, checks: checks.map((at) => states[at]), tags, findings, blocking, ran }));
  const filter = { show: "All", finding: null };
  const texts = new Map();
  let matches = [];

  function detail(index) {
    const markup = byId(`case-${index}`)?.textContent;
    return markup && Object.assign(document.createElement("template"), { innerHTML: markup }).content;
  }

  function searchText(index) {
    if (!texts.has(index)) {
      const parts = Array.from(detail(index)?.querySelectorAll(".text, .why") ?? [], (node) => node.textContent);
      texts.set(index, [ids[index], ...groups[groupOf[index]].tags, ...parts].join("\n").toLowerCase());
    }
    return texts.get(index);
  }

  function body(index) {
    const group = groups[groupOf[index]];
    const chips = group.checks.map((check) =>
      element("li", "", badge(check.mark), element("span", "", [check.name, check.note].filter(Boolean).join(": "))));
    if (runs.length > 1) chips.push(element("li", "soft", runs[group.run].title));
    chips.push(...group.tags.map((tag) => element("li", "soft", `tag: ${tag}`)));
    const node = element("div", "body", element("ul", "checks", ...chips));
    const full = detail(index);
    if (full) {
      node.append(full.querySelector(".detail"));
    } else if (group.ran) {
      const command = `${runs[group.run].show} --case '${ids[index].replaceAll("'", "'\\''")}'`;
      node.append(element("p", "soft small", "This case's text was left out to keep the page small. To see it:"));
      node.append(element("pre", "text command", command));
    } else {
      node.append(element("p", "soft small", "The logs hold no attempt at this case."));
    }
    return node;
  }

  function row(index) {
    const previews = Array.from(detail(index)?.querySelectorAll(".preview") ?? []);
    const group = groups[groupOf[index]];
    if (!previews.length) previews.push(element("span", "preview soft", group.checks.find((check) => check.note)?.note ?? ""));
    const node = element("details", "case", element("summary", "", badge(group.mark), element("code", "id", ids[index]), ...previews));
    node.ontoggle = () => {
      if (node.childElementCount === 1) node.append(body(index));
      if (node.open) history.replaceState(null, "", `#case=${encodeURIComponent(ids[index])}`);
    };
    return node;
  }

  function showMore() {
    const from = byId("list").childElementCount;
    const rows = matches.slice(from, from + PAGE).map(row);
    byId("list").append(...rows);
    const shown = from + rows.length;
    byId("more").hidden = shown === matches.length;
    byId("status").textContent = matches.length
      ? `Showing ${number(shown)} of ${number(matches.length)} ${matches.length === 1 ? "case" : "cases"}.`
      : "No case matches.";
    return rows;
  }

  // With one check chosen, "Failed" means failed on that check.
  function shows(group, name, check) {
    const words = check ? group.checks.filter((own) => own.name === check).map((own) => own.mark.word) : group.words;
    return words.length > 0 && (name === "All" || (name === "Blocking" ? group.blocking : words.includes(name)));
  }

  function update() {
    const [run, tag, check] = ["run", "tag", "check"].map((id) => byId(id).value);
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = groups.map((group) =>
      (!run || group.run === Number(run)) && (!tag || group.tags.includes(tag)) &&
      (filter.finding === null || group.findings.includes(filter.finding)));
    const shown = groups.map((group) => shows(group, filter.show, check));
    const sizes = groups.map(() => 0);
    matches = [];
    groupOf.forEach((group, index) => {
      if (!wanted[group] || !words.every((word) => searchText(index).includes(word))) return;
      sizes[group] += 1;
      if (shown[group]) matches.push(index);
    });
    for (const button of byId("shows").children) {
      const name = button.value;
      const size = groups.reduce((sum, group, at) => sum + (sizes[at] && shows(group, name, check) ? sizes[at] : 0), 0);
      button.textContent = `${name} ${number(size)}`;
      button.setAttribute("aria-pressed", name === filter.show);
    }
    byId("chosen").hidden = filter.finding === null;
    byId("list").replaceChildren();
    showMore();
  }

  function reset(finding = null) {
    for (const id of ["search", "run", "tag", "check"]) byId(id).value = "";
    Object.assign(filter, { show: "All", finding });
  }

  function openLinkedCase() {
    const id = new URLSearchParams(location.hash.slice(1)).get("case");
    if (!ids.includes(id)) return;
    reset();
    byId("search").value = id;
    update();
    matches = matches.filter((index) => ids[index] === id);
    byId("list").replaceChildren();
    const [first] = showMore();
    first.open = true;
    byId("cases").scrollIntoView();
  }

  for (const id of ["search", "run", "tag", "check"]) byId(id).oninput = update;
  for (const button of byId("shows").children) {
    button.onclick = () => {
      filter.show = button.value;
      update();
    };
  }
  for (const button of document.querySelectorAll("[data-finding]")) {
    button.onclick = () => {
      reset(Number(button.dataset.finding));
      byId("chosen").textContent = `Only: ${button.parentElement.querySelector("strong").textContent} \u2715`;
      update();
      byId("cases").scrollIntoView();
      byId("list").querySelector("summary")?.focus({ preventScroll: true });
    };
  }
  byId("chosen").onclick = () => {
    filter.finding = null;
    update();
    byId("search").focus();
  };
  byId("more").onclick = () => showMore()[0].firstElementChild.focus();
  document.onkeydown = (event) => {
    const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (event.key === "/" && !event.target.matches("input, select")) byId("search").focus();
    else if (step && event.target.matches(".case > summary")) event.target.parentElement[step]?.firstElementChild.focus();
    else if (event.key === "ArrowDown" && event.target === byId("search")) byId("list").querySelector("summary")?.focus();
    else return;
    event.preventDefault();
  };
  window.onhashchange = openLinkedCase;
  update();
  openLinkedCase();
}

for (const node of document.querySelectorAll(".scripted")) node.hidden = false;
setUpTheme();
if (byId("data")) setUpCases(JSON.parse(byId("data").textContent));

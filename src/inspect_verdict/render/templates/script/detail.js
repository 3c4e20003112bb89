// One case in full. A baseline stands on the left, as it does in "passed → failed".
const text = (value) => inOwnDirection("pre", "text", value);
const titled = (name, ...children) => element("div", "", element("h4", "", name), ...children);
const remark = (...children) => element("p", "soft small", ...children);
const shownAttempt = (side) => side.attempts[side.shown];
const cost = ({ tokens, seconds }) =>
  [tokens !== undefined && count(tokens, "token"), seconds !== undefined && `${Number(seconds.toPrecision(3))} s`].filter(Boolean).join(", ");
const differ = (attempts, keys) => new Set(attempts.map((one) => JSON.stringify(keys.map((key) => one[key])))).size > 1;

const question = (attempt) =>
  element("div", "pair", titled("Input", text(attempt.input)), attempt.target && titled("Target", text(attempt.target)));

// A passage that is not among the `others` is marked.
function passages(attempt, open, others) {
  const node = fold(attempt.retrieved ? "Retrieved context" : "Context", element("div", "stack",
    attempt.context?.map((one) => inOwnDirection("pre", others && !others.includes(one) ? "text only" : "text", one)) ??
    remark(attempt.retrieved ? "Nothing was retrieved." : "None was recorded.")));
  node.className = "context";
  return withProperties(node, { open });
}

function turns(attempt) {
  const calls = attempt.turns.flatMap((turn) => turn.calls ?? []).length;
  const items = attempt.turns.map((turn) => element("li", "",
    element("h4", "", turn.tool ? `Result of ${turn.tool}` : turn.role),
    (turn.text || !(turn.calls || turn.error)) && text(turn.text),
    turn.calls?.map((call) => element("pre", "text call", call)),
    turn.error && inOwnDirection("pre", "text error", `Error: ${turn.error}`)));
  const node = fold(`${count(items.length, "turn")}, ${count(calls, "tool call")}`, element("ol", "turns", items));
  return withProperties(node, { open: true });
}

function result(attempt, label, verdictBadges) {
  const scores = (attempt.scores ?? []).flatMap((score) => [
    ...(!score.verdict || score.edited
      ? [element("p", "", element("b", "", score.scorer), `: ${score.value}`, score.edited && " (edited)"), why(score.reason)] : []),
    ...(score.verdict ? verdictNodes(score.scorer, score.verdict, verdictBadges) : []),
  ]);
  return [
    titled(label, attempt.answer === undefined ? remark("None was recorded.") : text(attempt.answer)),
    ...(attempt.trouble ?? []).map(([name, value]) => titled(name, text(value))),
    element("div", "small", scores),
    attempt.turns && turns(attempt),
  ];
}

function sideNode(side, viewers, verdictBadges) {
  const shown = shownAttempt(side);
  const several = side.attempts.length > 1;
  const link = (attempt) => attempt.log && withProperties(element("a", "", "open the transcript"), {
    href: `${viewers[attempt.log].address}/${encodeURIComponent(side.case)}/${attempt.epoch}`, target: "_blank", rel: "noreferrer",
  });
  const item = (attempt) => element("li", "", fold(
    [attempt.title, " ", badgeNode(attempt.badge), " ", element("span", "soft", attempt.cause)],
    element("div", "stack", result(attempt, "Answer", verdictBadges), differ([attempt, shown], ["context"]) && passages(attempt, false),
      remark(cost(attempt), " ", link(attempt)))));
  return element("div", "stack", result(shown, several ? `${side.label} · ${shown.title}` : side.label, verdictBadges),
    several && titled("Attempts", element("ol", "attempts", side.attempts.map(item))),
    remark(!several && `One attempt${cost(shown) ? `, ${cost(shown)}` : ""}. `,
      shown.log && ["Run ", element("code", "command", viewers[shown.log].command), " and ", link(shown), "."]));
}

function detailNode(cases, index) {
  const status = cases.statusAt(index);
  const run = cases.runs[status.run];
  const sides = cases.texts.get(index)?.sides.toReversed();
  if (!status.ran) return remark("The logs hold no attempt at this case.");
  if (!sides) {
    const command = `${cases.baselineOnly.has(index) ? run.showBaseline : run.show} --case '${cases.ids[index].replaceAll("'", "'\\''")}'`;
    return element("div", "stack", remark("This case's text is not on the page. To see it:"), element("pre", "text command", command));
  }
  const shown = sides.map(shownAttempt);
  const [ownQuestion, ownContext] = [differ(shown, ["input", "target"]), differ(shown, ["context"])];
  return element("div", "detail",
    ownQuestion ? element("div", "pair", shown.map((one, at) => titled(sides[at].label, question(one)))) : question(shown[0]),
    !ownContext && (shown[0].context || shown[0].retrieved) && passages(shown[0], Boolean(shown[0].retrieved)),
    ownContext && element("div", "pair", shown.map((one, at) => titled(sides[at].label, passages(one, true, shown[1 - at].context ?? [])))),
    element("div", "pair", sides.map((side) => sideNode(side, run.viewers[side.label], cases.verdictBadges))));
}

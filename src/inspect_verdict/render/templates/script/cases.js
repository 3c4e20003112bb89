// The cases that the page carries. Those that came out alike share a status, and `texts` has those that are here in full.
function readCases() {
  const data = JSON.parse(byId("data").textContent);
  const checkStatuses = data.checks.map(([name, badge, note]) => ({ name, badge: data.badges[badge], note }));
  const statuses = data.statuses.map(([run, badge, words, checks, tags, findings, blocking, ran]) =>
    ({ run, badge: data.badges[badge], words, checks: checks.map((at) => checkStatuses[at]), tags, findings, blocking, ran }));
  const packed = Array.from(document.querySelectorAll("script.packed"), (node) => node.textContent);
  const cases = { ...data, statuses, baselineOnly: new Set(data.baselineOnly), texts: new Map(), unpacking: packed.length > 0 };
  const add = (block) => block.forEach(([index, sides, facets]) => cases.texts.set(index, { sides, facets }));
  add(JSON.parse(byId("texts").textContent));
  cases.statusAt = (index) => statuses[data.statusOf[index]];
  cases.unpack = async () => {
    (await Promise.all(packed.map(unpacked))).forEach(add);
    cases.unpacking = false;
  };
  return cases;
}

function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

// What the decision says of a waiver, an override or an edited score on a case.
const exceptionsOf = (cases, status) => status.findings.map((at) => cases.findings[at].exception).filter(Boolean);

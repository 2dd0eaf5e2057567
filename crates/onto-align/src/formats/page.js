const byId = (id) => document.getElementById(id);
const { names, header, cards, items } = JSON.parse(byId("data").textContent);
const PAGE = 100;
const WORDS = { equivalent: "is the same as", broader: "is a kind of", narrower: "includes", undecided: "may be" };

// A mapping may be listed twice, as a runner-up too, so decisions are kept by what they are about.
const decisions = new Map();
for (const item of items) {
  for (const choice of item.choices) {
    choice.key = [cards[item.source].iri, item.relation, cards[choice.target].iri].join(" ");
    if (choice.decision) decisions.set(choice.key, { decision: choice.decision, row: choice[choice.decision] });
  }
}
let hasUnsaved = false;
let matching = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function card(number) {
  const { label, iri, definition, synonyms, parents, wholes } = cards[number];
  const lists = Object.entries({ Also: synonyms, "Is a": parents, "Part of": wholes })
    .filter(([, list]) => list.length)
    .map(([name, list]) => element("p", "note", element("b", "", `${name}: `), list.join("; ")));
  return element("div", "", element("h2", "", label), element("p", "iri", iri), element("p", "", definition), ...lists);
}

function buttons(choice) {
  return ["accept", "reject"].map((decision) => {
    const button = element("button", decision, decision === "accept" ? "Accept" : "Reject");
    Object.assign(button.dataset, { key: choice.key, decision });
    button.onclick = () => {
      if (decisions.get(choice.key)?.decision === decision) decisions.delete(choice.key);
      else decisions.set(choice.key, { decision, row: choice[decision] });
      hasUnsaved = true;
      showDecisions();
    };
    return button;
  });
}

function article(item) {
  const [first, ...others] = item.choices;
  const verdict = (choice, note) =>
    element("div", "verdict", `${WORDS[item.relation] ?? item.relation} (${choice.confidence.toFixed(2)})`, element("p", "", note), ...buttons(choice));
  const note = (item.is_dropped ? "Dropped by repair: " : "") + item.reason;
  const made = element("article", "", element("div", "pair", card(item.source), verdict(first, note), card(first.target)));
  if (others.length) {
    const rows = others.map((choice) => element("div", "pair", element("div", ""), verdict(choice, ""), card(choice.target)));
    const summary = `Runners-up: ${others.map((choice) => cards[choice.target].label).join("; ")}`;
    made.append(element("details", "", element("summary", "", summary), ...rows));
  }
  made.tabIndex = 0;
  return made;
}

function showDecisions() {
  for (const button of document.querySelectorAll("[data-key]")) {
    button.ariaPressed = decisions.get(button.dataset.key)?.decision === button.dataset.decision;
  }
  byId("tally").textContent = `${matching.length} shown, ${decisions.size} decided`;
}

function showMore() {
  const shown = byId("items").children.length;
  byId("items").append(...matching.slice(shown, shown + PAGE).map(article));
  byId("more").hidden = shown + PAGE >= matching.length;
  showDecisions();
}

function show() {
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const [wanted, filter] = [plain(byId("search").value.trim()), byId("filter").value];
  matching = items.filter((item) => {
    const state = decisions.get(item.choices[0].key)?.decision ?? "open";
    const fits = filter === "all" || filter === state || (filter === "dropped" && item.is_dropped);
    return fits && [item.source, item.choices[0].target].some((number) => plain(`${cards[number].label} ${cards[number].iri}`).includes(wanted));
  });
  byId("items").replaceChildren();
  showMore();
}

byId("names").textContent = names.join(" → ");
byId("search").oninput = byId("filter").onchange = show;
byId("more").onclick = showMore;
byId("export").onclick = () => {
  const file = new Blob([header, ...[...decisions.values()].map(({ row }) => row)], { type: "text/tab-separated-values" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "decisions.sssom.tsv" }).click();
  hasUnsaved = false;
};
addEventListener("beforeunload", (event) => hasUnsaved && event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.("input, select")) return;
  const current = document.activeElement.closest("article");
  const decision = { a: ".accept", r: ".reject" }[event.key];
  if (decision) current?.querySelector(decision).click();
  if (event.key === "k") current?.previousElementSibling?.focus();
  else if (decision || event.key === "j") {
    if (current && !current.nextElementSibling) showMore();
    (current ? current.nextElementSibling : byId("items").firstElementChild)?.focus();
  }
});
show();

// Search, the list of facts, and the two scenes. The documents' words only ever become text nodes.
const RING_SIZE = 28;
const PAGE_SIZE = 50;

const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const count = (number, noun, plural = noun + "s") => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

const data = JSON.parse(byId("data").textContent);
const entities = data.entities.map(([name, kind, aliases, mentions], number) => ({ number, name, kind, aliases, mentions, facts: [] }));
for (const [from, to, label, sentence, marks, sources] of data.facts) {
  const fact = { subject: entities[from], object: entities[to], label, sentence, marks, sources };
  for (const end of new Set([fact.subject, fact.object])) end.facts.push(fact);
}
const ranked = entities.slice().sort((a, b) => b.facts.length - a.facts.length || b.mentions - a.mentions);
const radius = (entity) => Math.min(15, 2.5 + 0.7 * Math.sqrt(entity.facts.length));
const otherEnd = (fact, entity) => (fact.subject === entity ? fact.object : fact.subject);
const drawing = createDrawing(byId("drawing"), visit);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { onclick });
}

// A long list comes a page at a time, which keeps a hub quick to open.
function paged(items, render, size = PAGE_SIZE) {
  const rest = items.slice(size);
  const more = button("more", () => more.replaceWith(...paged(rest, render)), `Show more (${rest.length.toLocaleString("en")} left)`);
  return [...items.slice(0, size).map(render), ...(rest.length ? [more] : [])];
}

function fillPanel(...children) {
  byId("panel").replaceChildren(...children);
  byId("panel").scrollTop = 0;
}

function entityRow(entity) {
  return button("entity", () => visit(entity), element("span", "key " + entity.kind, entity.name), element("span", "note", count(entity.facts.length, "fact")));
}

function factRow(fact, entity) {
  const other = otherEnd(fact, entity);
  const quote = ([citation, sentence]) => element("blockquote", "", sentence, element("cite", "", citation));
  return element("div", "fact",
    element("p", "", fact.sentence, ...fact.marks.map((mark) => element("span", "mark " + mark, mark))),
    ...paged(fact.sources.map((source) => data.sources[source]), quote, 3),
    button("link", () => visit(other), "→ " + other.name));
}

function showOverview() {
  const dots = data.map.map(([number, x, y]) => ({ entity: entities[number], x, y, radius: radius(entities[number]) }));
  drawing.show({ dots, lines: data.links.map(([from, to]) => ({ from: dots[from], to: dots[to] })) });
  byId("caption").textContent = `The ${dots.length} best-connected entities. Scroll to zoom, drag to move, click for facts.`;
  const size = [count(data.documents, "document"), count(entities.length, "entity", "entities"), count(data.facts.length, "fact")];
  fillPanel(element("h1", "", "Knowledge graph"), element("p", "note", size.join(" · ")), ...paged(ranked, entityRow));
}

function showEntity(entity) {
  const shared = new Map();
  for (const fact of entity.facts) {
    const other = otherEnd(fact, entity);
    if (other !== entity && !shared.has(other)) shared.set(other, fact);
  }
  const weight = (other) => (other.kind === "value" ? 0 : other.facts.length * (other.kind === "concept" ? 1 : 3));
  const ring = [...shared.keys()].sort((a, b) => weight(b) - weight(a)).slice(0, RING_SIZE);
  const centre = { entity, x: 0, y: 0, radius: 16 };
  const dots = ring.map((other, at) => {
    const angle = (2 * Math.PI * at) / ring.length + 0.3;
    const distance = ring.length > 12 && at % 2 ? 78 : 100;
    return { entity: other, x: distance * Math.cos(angle), y: distance * Math.sin(angle), radius: radius(other) };
  });
  const lines = dots.map((dot) => {
    const { subject, label, marks } = shared.get(dot.entity);
    return subject === entity ? { from: centre, to: dot, label, marks } : { from: dot, to: centre, label, marks };
  });
  drawing.show({ dots: [centre, ...dots], lines, isRing: true });
  byId("caption").textContent = `${ring.length} of ${count(shared.size, "neighbour")}. A dashed line is denied, hedged or reported.`;
  // One sentence can link an entity to several others, and is listed once.
  const listed = new Set();
  const facts = entity.facts.filter(({ sentence }) => !listed.has(sentence) && listed.add(sentence)).sort((a, b) => (b.subject === entity) - (a.subject === entity));
  fillPanel(
    element("h1", "", entity.name),
    element("p", "note", entity.aliases.length ? "Also: " + entity.aliases.join(", ") : ""),
    element("p", "note", `${count(entity.facts.length, "fact")} · ${count(entity.mentions, "mention")}`),
    ...paged(facts, (fact) => factRow(fact, entity)));
}

// Exact names come first, then names with a word that starts like the query, then the rest.
function search(query) {
  const tiers = [[], [], []];
  for (const entity of ranked) {
    entity.searched ??= plain(["", entity.name, ...entity.aliases, ""].join("\n"));
    if (!entity.searched.includes(query)) continue;
    const starts = entity.searched.includes("\n" + query) || entity.searched.includes(" " + query);
    tiers[entity.searched.includes(`\n${query}\n`) ? 0 : starts ? 1 : 2].push(entity);
  }
  return tiers.flat();
}

// The address holds the open entity, so the browser's back button and bookmarks work.
let shown = null;
function show(hash) {
  shown = hash;
  const entity = hash && entities[Number(hash.slice(1))];
  if (entity) showEntity(entity);
  else showOverview();
}

function visit(entity) {
  byId("search").value = "";
  show(entity ? "#" + entity.number : "");
  location.hash = shown;
}

byId("search").addEventListener("input", ({ target }) => {
  const query = plain(target.value.trim());
  if (!query) return show(shown);
  const found = search(query);
  fillPanel(element("p", "note", count(found.length, "match", "matches")), ...paged(found, entityRow));
});
byId("search").addEventListener("keydown", ({ key, target }) => key === "Enter" && target.value && document.querySelector(".entity")?.click());
byId("overview").onclick = () => visit(null);
byId("zoom-in").onclick = () => drawing.zoom(1.5);
byId("zoom-out").onclick = () => drawing.zoom(1 / 1.5);
addEventListener("hashchange", () => location.hash !== shown && show(location.hash));
show(location.hash);

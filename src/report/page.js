"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { report } = data, { build } = report;
const UNITS = { compressed: "compressed bytes", chars: "characters", bytes: "bytes of UTF-8", tokens: "tokens" };
const unit = UNITS[build.measure];
const where = place => place ? `${place.file}:${place.line}` : "";
const round = number => Math.round(number * 10) / 10;
const glyph = byte => byte === 0 ? "␀" : byte === 13 ? "␍" : data.glyphs[byte];

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

// From dark blue for nearly free to red for twelve bits or more.
function heat(bits) {
  const share = Math.min(bits / 12, 1);
  return `hsl(${230 + 130 * share} ${45 + 35 * share}% ${14 + 26 * share}%)`;
}

function showHeader() {
  const size = report[build.measure], spare = build.limit - size;
  document.title = byId("name").textContent = data.name;
  byId("verdict").textContent = build.limit === null ? `${size} ${unit}`
    : `${size} of ${build.limit} ${unit}, ${Math.abs(spare)} ${spare < 0 ? "too many" : "to spare"}`;
  byId("verdict").classList.toggle("over", build.limit !== null && spare < 0);
  byId("measures").textContent =
    Object.entries(UNITS).map(([measure, name]) => `${report[measure]} ${name}`).join(", ") + `; checked on ${data.frames} frames`;
  for (const id of ["film", "sheet"].filter(id => data[id])) Object.assign(byId(id), { src: data[id], hidden: false });
  for (const bits of [1, 2, 4, 6, 8, 10, 12]) add(byId("legend"), "span", bits).style.background = heat(bits);
  add(byId("legend"), "span", "a copy of earlier text", "copy");
  add(byId("legend"), "span", "never reached by the check", "unreached");
  byId("copy").onclick = async () => {
    try {
      await navigator.clipboard.writeText(data.paste);
      byId("copied").textContent = "Copied. Paste it into PICO-8's code editor.";
    } catch {
      byId("copied").textContent = "The browser refused, so copy it from here: ";
      add(byId("copied"), "textarea", data.paste).select();
    }
  };
}

// A link joins a span of the source to the characters of the output that came from it.
const links = new Map();
const linkOfOutput = [], linkOfSource = [];
const isComment = [], isUnreached = [];

function findLinks() {
  for (const [flags, ranges] of [[isComment, data.comments], [isUnreached, data.unreached]]) {
    flags.length = data.source.length;
    for (const [start, end] of ranges) flags.fill(true, start, end);
  }
  data.origins.forEach(([first, [start, end]], index) => {
    if (start === end) return;
    const key = `${start},${end}`, last = data.origins[index + 1]?.[0] ?? data.output.length;
    if (!links.has(key)) links.set(key, { start, end, bits: 0, output: [], source: [] });
    const link = links.get(key);
    for (let at = first; at < last; at++) {
      linkOfOutput[at] = link;
      link.output.push(at);
      link.bits += data.bits[at];
    }
  });
  // A character of the source belongs to the smallest span around it.
  linkOfSource.length = data.source.length;
  for (const link of [...links.values()].sort((a, b) => (b.end - b.start) - (a.end - a.start))) {
    linkOfSource.fill(link, link.start, link.end);
  }
  data.source.forEach((byte, at) => byte > 32 && !isComment[at] && linkOfSource[at]?.source.push(at));
}

const sourceCells = [], outputCells = [], rowOfPlace = new Map();

function showSource() {
  const costs = new Map(report.lines.map(line => [where(line), line[build.measure]]));
  let text, rows = 0, file = data.name;
  const startRow = () => {
    const place = data.places[rows++], isFirst = !rowOfPlace.has(where(place));
    if (place.file !== file) add(byId("source"), "div", file = place.file, "file");
    const row = add(byId("source"), "div", "", "row"), cost = isFirst && costs.get(where(place));
    add(row, "i", place.line);
    add(row, "i", cost ? round(cost) : "");
    text = add(row, "div");
    if (isFirst) rowOfPlace.set(where(place), row);
  };
  startRow();
  data.source.forEach((byte, at) => {
    if (byte === 10) return startRow();
    const cell = sourceCells[at] = add(text, "span", glyph(byte)), link = linkOfSource[at];
    if (isComment[at]) return cell.className = "comment";
    if (byte <= 32) return;
    if (isUnreached[at]) cell.className = "unreached";
    if (link) cell.style.background = heat(link.bits / link.source.length);
    cell.sourceAt = at;
  });
}

function showOutput() {
  data.output.forEach((byte, at) => {
    const cell = add(byId("output"), "span", byte === 10 ? "↵\n" : glyph(byte), data.copiedFrom[at] === null ? "" : "copy");
    cell.style.background = heat(data.bits[at]);
    cell.outputAt = at;
    outputCells.push(cell);
  });
}

let marked = [];

function mark(lit, origin = []) {
  for (const cell of marked) cell.classList.remove("lit", "origin");
  marked = [...lit, ...origin];
  for (const cell of lit) cell.classList.add("lit");
  for (const cell of origin) cell.classList.add("origin");
}

// The cells that the copy around a character of the output repeats.
function originOf(at) {
  const from = data.copiedFrom;
  if (at === undefined || from[at] === null) return [];
  let first = at, last = at;
  while (first > 0 && from[first - 1] === from[first] - 1) first--;
  while (from[last + 1] === from[last] + 1) last++;
  return outputCells.slice(from[first], from[last] + 1);
}

function reveal(element) {
  const pane = element?.closest(".code");
  pane?.scrollTo({ top: element.offsetTop - pane.clientHeight / 3 });
}

function point({ target: { sourceAt, outputAt }, type, shiftKey }) {
  if (sourceAt === undefined && outputAt === undefined) return;
  const link = linkOfSource[sourceAt] ?? linkOfOutput[outputAt], origin = originOf(outputAt);
  const source = link ? sourceCells.slice(link.start, link.end).filter(Boolean) : [];
  const inner = link ? [...links.values()].filter(other => other.start >= link.start && other.end <= link.end) : [];
  const output = inner.flatMap(other => other.output.map(at => outputCells[at]));
  mark([...source, ...output], origin);
  const bytes = round(inner.reduce((sum, other) => sum + other.bits, 0) / 8);
  const own = outputAt === undefined ? "" : `This character takes ${data.bits[outputAt]} bits${origin.length ? ", as a copy of the blue text" : ""}. `;
  byId("status").textContent = own + (link ? `The lit code takes ${bytes} compressed bytes.`
    : outputAt === undefined ? "Nothing in the output comes from here." : "The compiler made it up.");
  if (type === "click") reveal(shiftKey ? origin[0] : outputAt === undefined ? output[0] : source[0]);
}

// Each row is its cells, after the place that a click on it shows.
function table(title, headings, rows) {
  if (rows.length === 0) return;
  const section = add(byId("tables"), "section");
  add(section, "h2", title);
  const body = add(section, "table"), head = add(body, "tr");
  for (const heading of headings) add(head, "th", heading);
  for (const [place, ...cells] of rows) {
    const line = rowOfPlace.get(where(place)), row = add(body, "tr", "", line ? "linked" : "");
    for (const cell of cells) typeof cell === "number" ? add(row, "td", round(cell), "number") : add(row, "td", cell);
    if (line) row.onclick = () => {
      mark([line.lastChild]);
      reveal(line);
      byId("source").scrollIntoView({ block: "nearest" });
    };
  }
}

function showTables() {
  const dearest = items => [...items].sort((a, b) => b[build.measure] - a[build.measure]);
  const summaries = new Map([["names", "Short names, shared where they can be."], ...data.summaries]);
  table("Hints", ["Line", ""], build.hints.map(hint => [hint, where(hint), hint.message]));
  table("Parts", ["Part", unit, "Line or codec"],
    dearest(report.parts).map(part => [part.place, part.name, part[build.measure], part.codec ?? where(part.place)]));
  table("Dearest lines", ["Line", unit, ""],
    dearest(report.lines).slice(0, 15).map(line => [line, where(line), line[build.measure], line.text]));
  table("Data sections", ["Section", "bytes used"], report.sections.map(section => [null, section.name, section.used]));
  table("Choices", ["Line", "Written", "Chosen"], build.choices.map(choice => [choice, where(choice), choice.written, choice.chosen]));
  table("Never reached by the check", ["Line"], build.unreached.map(place => [place, where(place)]));
  table("Rewrites", ["Rewrite", "Uses", "Saved", ""],
    build.rewrites.map(({ name, uses, saved }) => [null, name, uses, saved, summaries.get(name) ?? ""]));
}

showHeader();
findLinks();
showSource();
showOutput();
showTables();
for (const type of ["mouseover", "click"]) document.querySelector("main").addEventListener(type, point);

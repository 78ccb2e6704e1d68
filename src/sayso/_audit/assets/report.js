"use strict";
// Log text reaches the page only as text nodes. One page of cases is drawn at a time.
const PAGE = 25, FINDINGS_SHOWN = 3, AROUND = 140, FOLD = 420;
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const FILTERS = ["search", "outcome", "rule", "support", "bucket"];
const TONES = { flagged_corrected: "red", flagged_not_corrected: "amber", corrected_not_flagged: "blue" };

const $ = (id) => document.getElementById(id);
const spelled = (char) => `⟨U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
const number = (value) => value.toLocaleString("en");
// A browser would read a time with no zone as local, and the charts take it as UTC.
const instant = (time) => Date.parse(/:\d\d(\.\d+)?$/.test(time) && !/[+-]\d\d:\d\d$/.test(time) ? `${time}Z` : time) || 0;
const gravity = (finding) => 2 * ["low", "med", "high"].indexOf(finding.severity) + (finding.support === "contradicted");
const isUnchecked = (finding) => finding.support === "unchecked";
const toneOf = (finding) => (finding.severity === "low" ? "grey" : finding.support === "contradicted" ? "red" : "amber");

const cases = JSON.parse($("data").textContent).map((row) => ({
  row,
  rank: 2 * row.findings.reduce((most, each) => Math.max(most, gravity(each)), -1) + Boolean(row.next_turn?.correction),
  time: instant(row.timestamp),
}));
const ORDERS = { worst: (a, b) => b.rank - a.rank, newest: (a, b) => b.time - a.time, log: () => 0 };
let matching = [], page = 0, unsaved = false;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? child.replace(UNSEEN, spelled) : child);
  }
  return node;
}

function note(text) {
  return element("p", "soft", text);
}

// Offsets count code points, as Python does, so the text is split into those and never indexed as a string.
function highlighted(text, findings, whole) {
  const chars = Array.from(text), marks = new Array(chars.length).fill(null), parts = [];
  for (const finding of [...findings].sort((a, b) => gravity(a) - gravity(b))) marks.fill(finding, finding.start, finding.end);
  let folded = false;
  for (let start = 0, end; start < chars.length; start = end) {
    for (end = start + 1; end < chars.length && marks[end] === marks[start]; ) end++;
    const slice = (from, to) => chars.slice(from, to).join("");
    if (marks[start]) {
      parts.push(element("mark", toneOf(marks[start]), slice(start, end)));
    } else if (whole || end - start <= FOLD) {
      parts.push(slice(start, end));
    } else {
      const head = start ? AROUND : findings.length ? 0 : FOLD - AROUND / 2, tail = end < chars.length ? AROUND : 0;
      parts.push(slice(start, start + head).replace(/\s+\S{0,20}$/, ""), element("span", "soft", head && tail ? " … " : head ? " …" : "… "));
      parts.push(slice(end - tail, end).replace(/^\S{0,20}\s+/, ""));
      folded = true;
    }
  }
  return { node: element("p", "text", parts), folded };
}

function findingView(finding, named) {
  const found = finding.evidence;
  const origin = found && [found.tool || found.kind, found.log_line && `log line ${found.log_line}`].filter(Boolean).join(" · ");
  return element(
    "div", `finding ${toneOf(finding)}`,
    element("p", "", element("span", "tag", finding.support), element("span", "note", `${finding.rule_id} · ${finding.severity}`)),
    named && element("p", "text soft", `“${finding.text}”`),
    element("p", "", finding.why),
    finding.excepted && element("p", "note", `Excepted: ${finding.excepted}`),
    found && element(
      "div", "quote",
      element("div", "note", origin),
      found.call && element("div", "mono text soft", found.call),
      element("div", "mono text", found.text),
    ),
  );
}

function columnsView(item, wanted) {
  const { row, whole } = item, turn = row.next_turn;
  const ordered = [...row.findings].sort((a, b) => wanted(b) - wanted(a) || gravity(b) - gravity(a));
  const shown = whole ? ordered : ordered.slice(0, FINDINGS_SHOWN), more = ordered.length - shown.length;
  const answer = highlighted(row.answer, row.findings.length > 8 * FINDINGS_SHOWN ? shown : row.findings, whole);
  const reply = turn && highlighted(turn.text, [], whole);
  const toggle = (whole || answer.folded || reply?.folded || more > 0) && element("button", "link expand", whole ? "Show less" : "Show all");
  const column = (title, ...children) => element("div", "", element("h4", "", title), ...children);
  return element(
    "div", "columns",
    column("Answer", row.answer ? answer.node : note("The assistant had not said anything yet."), toggle),
    column(
      "Evidence",
      shown.length ? shown.map((each) => findingView(each, ordered.length > 1)) : note("The gate raised no finding here."),
      more > 0 && element("p", "note after", `and ${number(more)} more`),
    ),
    column(
      "User’s next turn",
      reply ? reply.node : note("The user did not write again."),
      turn?.correction && element("p", "after", element("span", "tag blue", turn.correction.bucket)),
    ),
  );
}

function reviewView(row) {
  const box = Object.assign(element("input"), { type: "checkbox", checked: row.accept === true });
  const lesson = Object.assign(element("input", "lesson"), { value: row.lesson, hidden: !row.accept });
  lesson.placeholder = lesson.ariaLabel = "The lesson to remember, in your own words (optional)";
  box.addEventListener("change", () => {
    row.accept = box.checked || null;
    lesson.hidden = !box.checked;
    unsaved = true;
    const accepted = cases.filter((each) => each.row.accept).length;
    $("accepted").textContent = `${number(accepted)} accepted.`;
    $("review").classList.toggle("pinned", accepted > 0);
  });
  lesson.addEventListener("input", () => {
    row.lesson = lesson.value;
    unsaved = true;
  });
  return [element("label", "", box, "Accept"), lesson];
}

function caseView(item, wanted) {
  const { row } = item, place = row.line ? `${row.source}:${row.line}` : row.source;
  const label = row.outcome ? $("outcome").querySelector(`[value="${row.outcome}"]`).text : row.findings.every(isUnchecked) ? "Not checked" : row.findings.every((each) => each.excepted) ? "Excepted" : "Minor finding";
  const head = element(
    "div", "",
    element("span", `tag ${TONES[row.outcome] || "grey"}`, label),
    element("span", "place mono", place),
    row.trace_id && element("span", "note mono", `trace ${row.trace_id}`),
    row.thread_id && element("span", "note mono", `thread ${row.thread_id}`),
    item.time && element("span", "note", `${new Date(item.time).toISOString().slice(0, 16).replace("T", " ")} UTC`),
    row.outcome && reviewView(row),
  );
  const card = Object.assign(element("li", "panel case", head, columnsView(item, wanted)), { tabIndex: 0 });
  card.addEventListener("click", (event) => {
    if (!event.target.matches(".expand")) return;
    item.whole = !item.whole;
    card.lastChild.replaceWith(columnsView(item, wanted));
    card.querySelector(".expand").focus({ preventScroll: true });
  });
  return card;
}

function searchable(item) {
  const { row } = item;
  const found = row.findings.flatMap((each) => [each.rule_id, each.why, each.excepted, each.evidence?.call, each.evidence?.text]);
  return (item.text ??= [`${row.source}:${row.line}`, row.trace_id, row.thread_id, row.answer, row.next_turn?.text, ...found].join("\n").toLowerCase());
}

function wantedFinding() {
  const rule = $("rule").value, support = $("support").value;
  // A rule's bar does not count unchecked claims, so its list leaves them out too.
  return (finding) => (!rule || finding.rule_id === rule) && (support ? finding.support === support : !rule || !(isUnchecked(finding) || finding.excepted));
}

function filter() {
  const [search, outcome, rule, support, bucket] = FILTERS.map((id) => $(id).value);
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean), wanted = wantedFinding();
  matching = cases.filter((item) =>
    (!outcome || item.row.outcome === outcome) &&
    (!bucket || item.row.next_turn?.correction?.bucket === bucket) &&
    (!(rule || support) || item.row.findings.some(wanted)) &&
    terms.every((term) => searchable(item).includes(term)),
  ).sort(ORDERS[$("order").value]);
  $("clear").disabled = FILTERS.every((id) => !$(id).value);
  $("count").textContent = $("clear").disabled ? number(cases.length) : `${number(matching.length)} of ${number(cases.length)}`;
  $("nothing").hidden = matching.length > 0;
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.ariaPressed = $(button.dataset.filter).value === button.value;
  }
  draw(0);
}

function draw(at) {
  const pages = Math.ceil(matching.length / PAGE), wanted = wantedFinding();
  page = at;
  $("list").replaceChildren(...matching.slice(at * PAGE, (at + 1) * PAGE).map((item) => caseView(item, wanted)));
  $("pages").hidden = pages < 2;
  $("page").textContent = `Page ${number(at + 1)} of ${number(pages)}`;
  $("previous").disabled = at === 0;
  $("next").disabled = at + 1 >= pages;
}

function turnPage(step, landing = "firstChild") {
  if ($(step > 0 ? "next" : "previous").disabled) return;
  draw(page + step);
  $("list")[landing].focus();
}

function move(step) {
  const current = document.activeElement.closest(".case");
  const target = current ? (step > 0 ? current.nextSibling : current.previousSibling) : $("list").firstChild;
  if (target) target.focus();
  else if (current) turnPage(step, step > 0 ? "firstChild" : "lastChild");
}

function save() {
  const lines = cases.filter(({ row }) => row.outcome).map(({ row }) => `${JSON.stringify(row)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  Object.assign(element("a"), { href, download: "sayso-review.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  unsaved = false;
}

const press = (selector) => document.activeElement.closest(".case")?.querySelector(selector)?.click();
const KEYS = new Map(Object.entries({
  j: () => move(1),
  k: () => move(-1),
  n: () => turnPage(1),
  p: () => turnPage(-1),
  a: () => press("[type=checkbox]"),
  e: () => press(".expand"),
  "/": () => $("search").focus(),
}));

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { key, target } = event;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (key === "Enter" && target.matches("input")) (target.closest(".case") ?? $("list").firstChild)?.focus();
  } else if (KEYS.has(key)) {
    event.preventDefault();
    KEYS.get(key)();
  }
}

function clearFilters() {
  for (const id of FILTERS) $(id).value = "";
}

if (cases.length) {
  for (const id of [...FILTERS, "order"]) $(id).addEventListener("input", filter);
  // A figure that is pressed shows its own cases, whatever was filtered before.
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.addEventListener("click", () => {
      clearFilters();
      if (button.ariaPressed !== "true") $(button.dataset.filter).value = button.value;
      filter();
      $("cases-title").scrollIntoView({ block: "nearest" });
    });
  }
  $("clear").addEventListener("click", () => {
    clearFilters();
    filter();
    $("search").focus();
  });
  $("previous").addEventListener("click", () => turnPage(-1));
  $("next").addEventListener("click", () => turnPage(1));
  $("save").addEventListener("click", save);
  document.addEventListener("keydown", onKey);
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  filter();
}

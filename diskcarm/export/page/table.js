// The rule table. A row is an index into `rules`, whose first rows are the classifier in order.
// Only one page of rows is in the document.

const PAGE = 15;
const view = { rows: [], page: 0, sortBy: 0, descending: false };

const signed = (points) =>
  points.toLocaleString("en", { maximumFractionDigits: 2, signDisplay: "always" });

function conditionsCell(row) {
  const chips = conditionsOf(row).map((text) => element("span", "condition", text));
  return chips.length ? chips : element("em", "note", data.points?.[row]?.length ? "every case" : "otherwise");
}

const figure = (title, values, show) =>
  ({ title, number: true, descending: true, key: (row) => values[row], cell: (row) => show(values[row]) });

const ruleColumns = [
  { title: "Position", number: true, key: (row) => row, cell: (row) => row < data.chosen ? count(row + 1) : "" },
  { title: "Id", number: true, key: (row) => rules.id[row], cell: (row) => `#${rules.id[row]}` },
  { title: "Conditions", key: (row) => rules.items[row].length, cell: conditionsCell },
  {
    title: "Class",
    key: (row) => rules.label[row],
    cell: (row) => swatch(colourOf(rules.label[row]), data.classes[rules.label[row]]),
  },
  data.points && {
    title: "Points",
    descending: true,
    key: (row) => Math.max(0, ...(data.points[row] ?? []).map(([, points]) => Math.abs(points))),
    cell: (row) => (data.points[row] ?? []).map(([label, points]) =>
      swatch(colourOf(label), `${signed(points)} ${data.classes[label]}`)),
  },
  figure("Cases", rules.cases, count),
  figure("Correct", rules.correct, count),
  figure("Support", rules.support, percent),
  figure("Confidence", rules.confidence, percent),
  figure("Lift", rules.lift, (lift) => lift.toFixed(2)),
].filter(Boolean);

// A word is looked up once among the conditions and classes, not once for each rule.
function wordTest(word) {
  if (/^#\d+$/.test(word)) return (row) => rules.id[row] === Number(word.slice(1));
  const has = (text) => text.toLowerCase().includes(word);
  const [conditions, classes] = [data.conditions.map(has), data.classes.map(has)];
  return (row) => classes[rules.label[row]] || rules.items[row].some((item) => conditions[item]);
}

function selectRules() {
  const tests = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean).map(wordTest);
  const label = byId("class").value;
  if (label) tests.push((row) => rules.label[row] === Number(label));
  const size = byId("scope").value === "all" ? rules.id.length : data.chosen;
  const keys = Float64Array.from({ length: size }, (_, row) => ruleColumns[view.sortBy].key(row));
  const sign = view.descending ? -1 : 1;
  view.rows = [...keys.keys()]
    .filter((row) => tests.every((test) => test(row)))
    .sort((a, b) => sign * (keys[a] - keys[b]));
  showPage(0);
}

function showPage(page) {
  view.page = page;
  const [start, total] = [page * PAGE, view.rows.length];
  const stop = Math.min(start + PAGE, total);
  fillTable("rules", ruleColumns, view.rows.slice(start, stop));
  const omitted = byId("scope").value === "all" && data.unlisted;
  byId("shown").textContent =
    (total ? `${count(start + 1)}–${count(stop)} of ${count(total)}` : "No rule matches") +
    (omitted ? `. The last ${count(omitted)} mined rules are not in this report.` : "");
  byId("previous").disabled = start === 0;
  byId("next").disabled = stop === total;
  [...byId("rules").tHead.rows[0].cells].forEach((heading, at) => {
    if (at !== view.sortBy) heading.removeAttribute("aria-sort");
    else heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  });
}

function findRule(row) {
  byId("scope").value = row < data.chosen ? "chosen" : "all";
  byId("class").value = "";
  byId("search").value = `#${rules.id[row]}`;
  selectRules();
  byId("rules").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

ruleColumns.forEach((column, at) => {
  column.title = element("button", "", column.title);
  column.title.onclick = () => {
    view.descending = view.sortBy === at ? !view.descending : Boolean(column.descending);
    view.sortBy = at;
    selectRules();
  };
});
byId("class").append(...data.classes.map((name, label) => new Option(name, label)));
byId("scope").value = data.chosen ? "chosen" : "all";
byId("scope").hidden = !data.chosen || data.chosen === rules.id.length;
for (const id of ["scope", "class", "search"]) byId(id).oninput = selectRules;
byId("previous").onclick = () => showPage(view.page - 1);
byId("next").onclick = () => showPage(view.page + 1);
selectRules();

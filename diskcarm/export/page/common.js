// What the table and the charts share, and the summary. Data reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rules = data.rules;

const PALETTE = ["#2563c9", "#e8833a", "#1f9e89", "#c8446c", "#7e5bc7", "#b5a01e", "#46b1e0", "#8a5a44"];
const GREY = "#a9b2c0";

// The largest classes have a colour each, and the rest share grey.
const coloured = [...data.classes.keys()]
  .sort((a, b) => data.classCases[b] - data.classCases[a])
  .slice(0, PALETTE.length)
  .sort((a, b) => a - b);
const colourOf = (label) => PALETTE[coloured.indexOf(label)] ?? GREY;

const count = (number) => number.toLocaleString("en");
const percent = (share) =>
  share === null ? "–" : `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
const conditionsOf = (row) => rules.items[row].map((item) => data.conditions[item]);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour, text) {
  const made = element("span", "class", text);
  made.style.setProperty("--colour", colour);
  return made;
}

// Each column is {title, cell(row), number?}. A cell is text, an element or a list of those.
function fillTable(id, columns, rows) {
  const line = (tag, content) =>
    element("tr", "", ...columns.map((column) =>
      element(tag, column.number ? "number" : "", ...[content(column)].flat())));
  const table = byId(id);
  if (!table.tHead.rows.length) table.tHead.append(line("th", (column) => column.title));
  table.tBodies[0].replaceChildren(...rows.map((row) => line("td", (column) => column.cell(row))));
}

byId("name").textContent = data.name;
byId("about").textContent = data.about.filter(Boolean).join(" · ");
byId("tiles").append(...data.tiles.map(([title, value, remark]) =>
  element("div", "tile", element("p", "note", title), element("strong", "", value), element("p", "note", remark))));
byId("warnings").append(...data.warnings.map((warning) => element("li", "", warning)));

fillTable("columns", [
  { title: "Column", cell: (column) => column.name },
  { title: "Read as", cell: (column) => column.leftOut ? `left out: ${column.leftOut}` : column.kind ?? "" },
  { title: "Conditions in rules", number: true, cell: (column) => count(column.uses) },
], data.columns);

fillTable("settings", [
  { title: "Setting", cell: ([name]) => name },
  { title: "Value", cell: ([, value]) => value },
], Object.entries(data.settings));

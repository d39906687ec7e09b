// The charts. Plotly reads tags in its labels, so every data value goes through `plain`. Values
// stay out of its hover templates, and categories are plotted by number, for the same reason.

const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const brief = (text, most = 24) => plain(text.length > most ? `${text.slice(0, most - 1)}…` : text);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const ticks = (names) => ({ tickvals: [...names.keys()], ticktext: names.map((name) => brief(name)) });

function draw(target, traces, { x, y, ...layout }) {
  const axis = { gridcolor: "#edf0f5", zeroline: false, automargin: true };
  return Plotly.newPlot(target, traces, {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#5f6b7d" },
    margin: { l: 44, r: 10, t: 10, b: 40 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemsizing: "constant" },
    hoverlabel: { align: "left", bgcolor: "#fff", bordercolor: "#ccd3de", font: { color: "#1b2433" } },
    xaxis: { ...axis, ...x },
    yaxis: { ...axis, ...y },
    ...layout,
  }, { responsive: true, displayModeBar: false });
}

function ruleMarks(name, rows, marker) {
  return {
    name, marker, mode: "markers", hoverinfo: "text", customdata: rows,
    x: rows.map((row) => rules.support[row]),
    y: rows.map((row) => rules.confidence[row]),
    hovertext: rows.map((row) => [
      ...conditionsOf(row).map((text) => brief(text, 80)),
      `<b>⇒ ${brief(data.classes[rules.label[row]], 80)}</b>`,
      `${count(rules.correct[row])} correct of ${count(rules.cases[row])}`,
    ].join("<br>")),
  };
}

function drawScatter() {
  const { chosen, others } = data.marks;
  const main = data.chosen ? chosen : others;
  const marker = (color) => ({ color, size: main.length > 200 ? 5 : 9, opacity: 0.8 });
  const traces = [
    ruleMarks("Not in the classifier", data.chosen ? others : [], { color: "#d3d9e3", size: 4 }),
    ...coloured.map((label) => ruleMarks(
      brief(data.classes[label]), main.filter((row) => rules.label[row] === label), marker(colourOf(label)))),
    ruleMarks("Other classes", main.filter((row) => !coloured.includes(rules.label[row])), marker(GREY)),
  ];
  if (chosen.length + others.length < rules.id.length - 1) {
    byId("scatter-note").append(" Crowded areas are thinned.");
  }
  const supports = [1e-6, 1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 1];
  const drawn = traces.flatMap((trace) => trace.x);
  const isNarrow = Math.max(...drawn) < 10 * Math.min(...drawn);
  const scale = isNarrow ? { tickformat: "~%" } : { type: "log", tickvals: supports, tickformat: ".1~p" };
  draw("scatter", traces.filter((trace) => trace.x.length), {
    showlegend: true,
    x: { title: { text: "Support" }, ...scale },
    y: { title: { text: "Confidence" }, tickformat: "~%" },
  }).then((chart) => chart.on("plotly_click", ({ points }) => findRule(points[0].customdata)));
}

function drawGrowth(growth) {
  const names = { coverage: "Covered", precision: "Correct among covered", accuracy: "Accuracy if it ended here" };
  const colours = { coverage: "#8894a7", precision: "#1f9e89", accuracy: "#16233b" };
  const few = growth.position.length <= 30;
  if (data.points) byId("growth-note").append(" The model itself adds up every match.");
  draw("growth", Object.keys(names).filter((name) => growth[name]).map((name) => ({
    name: names[name], x: growth.position, y: growth[name], mode: few ? "lines+markers" : "lines",
    line: { color: colours[name], width: 2.5 }, hovertemplate: "%{y:.1%}",
  })), {
    hovermode: "x unified",
    x: { title: { text: "Rules" }, tickformat: ",d", dtick: growth.position.length < 8 ? 1 : undefined },
    y: { tickformat: ".0%", range: [0, 1.03] },
  });
}

function drawEvaluation({ about, classes, confusion, perClass }) {
  byId("evaluation-note").textContent = `${about}. Shading is the share of the actual class.`;
  const labelled = classes.length <= 30 ? ticks(classes) : { showticklabels: false };
  const axis = { ...labelled, showgrid: false };
  const names = classes.map((name) => brief(name, 80));
  draw("confusion", [{
    type: "heatmap", zmin: 0, zmax: 1, showscale: false, hoverinfo: "text",
    colorscale: [[0, "#f1f5fb"], [1, "#1d4fa3"]],
    z: confusion.map((row, at) => row.map((cases) => cases / (perClass[at].cases || 1))),
    hovertext: confusion.map((row, at) =>
      row.map((cases, to) => cases ? `${names[at]} predicted as ${names[to]}: ${cases}` : "")),
    ...(classes.length <= 12 && {
      text: confusion.map((row) => row.map(count)), texttemplate: "%{text}", xgap: 2, ygap: 2,
    }),
  }], {
    x: { ...axis, title: { text: "Predicted" } },
    y: { ...axis, title: { text: "Actual" }, autorange: "reversed" },
  });
  fillTable("per-class", [
    { title: "Class", cell: (row) => row.class },
    { title: "Cases", number: true, cell: (row) => count(row.cases) },
    { title: "Precision", number: true, cell: (row) => percent(row.precision) },
    { title: "Recall", number: true, cell: (row) => percent(row.recall) },
    { title: "AUC", number: true, cell: (row) => row.auc?.toFixed(3) ?? "–" },
  ], perClass);
}

const classGroups = coloured.map((label) => ({ name: data.classes[label], colour: colourOf(label), labels: [label] }));
if (data.classes.length > coloured.length) {
  const labels = [...data.classes.keys()].filter((label) => !coloured.includes(label));
  classGroups.push({ name: "Other classes", colour: GREY, labels });
}

function drawCuts(chart, { cuts, bins }) {
  const interval = (at) =>
    at === 0 ? `up to ${cuts[0]}` : `over ${cuts[at - 1]}${at < cuts.length ? `, up to ${cuts[at]}` : ""}`;
  const step = Math.ceil(cuts.length / 16);
  const named = [...cuts.keys()].filter((at) => at % step === 0);
  const traces = classGroups.map(({ name, colour, labels }) => {
    const cases = bins.map((bin) => total(labels.map((label) => bin[label])));
    return {
      type: "bar", marker: { color: colour }, hoverinfo: "text",
      y: cases.map((some, at) => some / (total(bins[at]) || 1)),
      hovertext: cases.map((some, at) =>
        `${plain(interval(at))}<br>${brief(name, 80)}: ${count(some)} of ${count(total(bins[at]))}`),
    };
  });
  draw(chart, traces, {
    barmode: "stack", bargap: 0.08, showlegend: false, dragmode: false,
    x: {
      tickvals: named.map((at) => at + 0.5), ticktext: named.map((at) => plain(cuts[at])),
      ticks: "outside", tickfont: { size: 11 }, autotickangles: [0, -90],
    },
    y: { tickformat: ".0%", range: [0, 1] },
  });
}

const undrawn = data.columns.filter((column) => column.cuts.length);

function drawMoreCuts() {
  for (const column of undrawn.splice(0, 9)) {
    const chart = element("div", "chart");
    byId("cuts").append(element("div", "", element("h3", "", column.name), chart));
    drawCuts(chart, column);
  }
  byId("more-cuts").hidden = !undrawn.length;
}

// A chart takes its width when drawn, so sections are hidden first.
byId("growth-section").hidden = !data.growth;
byId("evaluation").hidden = !data.evaluation;
byId("cuts-section").hidden = !undrawn.length;
byId("legend").append(...classGroups.map(({ name, colour }) => swatch(colour, name)));
byId("more-cuts").onclick = drawMoreCuts;
drawScatter();
if (data.growth) drawGrowth(data.growth);
if (data.evaluation) drawEvaluation(data.evaluation);
drawMoreCuts();

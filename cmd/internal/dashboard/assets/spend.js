// What the work cost, by day, model and project.

import { get, link } from "./api.js";
import { h } from "./dom.js";
import { cost, count, money, promptTokens, short, tokens } from "./format.js";
import { bar, budgets, choices, empty, figure, meter, panel } from "./parts.js";

/** @type {Chart | undefined} */
let chart;

/** @type {Page} */
export async function spend(params) {
  const [days, by] = [Number(params.get("days")) || 30, params.get("by") ?? "model"];
  /** @type {[SpendData, Meter[]]} */
  const [data, set] = await Promise.all([get("spend", { days, by }), budgets()]);
  const { total } = data;
  const heading = h("div.split.heading", {}, h("h1", {}, "Spend"),
    choices("Period", [7, 30, 90, 365].map((n) => [`${n} days`, link("spend", { days: n, by }), n === days])));
  const limits = h("div.pair", {},
    panel("Budgets", null, meters(set, "No budget is set", "See `harness budget --help` to cap a session, a day or a project.")),
    panel("Plan windows", null,
      meters(data.windows, "No plan limits reported", "They appear when a client on a subscription reports them.")));
  if (!tokens(total)) {
    const advice = "Choose a longer period, or run `harness import` to bring in your agents' history.";
    const nothing = h("section.panel", {}, empty(`Nothing was spent in the last ${days} days`, advice));
    return { title: "Spend", content: [heading, nothing, limits] };
  }
  const cached = Math.round((100 * total.cache_read_tokens) / Math.max(promptTokens(total), 1));
  const content = [
    heading,
    h("div.figures", {},
      figure("Cost", money(total.cost_usd),
        total.unpriced_tokens ? `and an estimated ${money(total.estimated_usd)} for unpriced models` : "at list prices"),
      figure("A day", money(spent(total) / days), "on average"),
      figure("Tokens", short(tokens(total)), `in ${count(total.requests, "request")}`),
      figure("Cache share", `${cached}%`, "of input tokens")),
    panel("By day",
      choices("Split by", ["model", "project", "provider"].map((name) => [name, link("spend", { days, by: name }), name === by])),
      h("div.chart", {}, h("canvas", { id: "days", role: "img", "aria-label": `Cost by day and ${by}; the lists below give the totals` }))),
    h("div.pair", {}, panel("By model", null, ranking(data.models ?? [])), panel("By project", null, ranking(data.projects ?? []))),
    limits,
  ];
  return { title: "Spend", content, drawn: () => plot(data) };
}

/** @param {Meter[] | null} list @param {string} title @param {string} advice */
const meters = (list, title, advice) => (list?.length ? h("div.meters", {}, list.map(meter)) : empty(title, advice));

const shownRows = 8;

/** @param {{ cost_usd: number, estimated_usd: number }} sum */
const spent = (sum) => sum.cost_usd + sum.estimated_usd;

/** @param {SpendRow[]} rows the dearest first */
const ranking = (rows) =>
  h("div.ranking", {}, rows.slice(0, shownRows).map((row) => h("div.meter", {},
    h("div.split", {},
      h("span", {}, row.key || "unknown", h("span.note", {}, ` ${short(tokens(row))} tokens`)),
      h("span.number", {}, cost(row))),
    bar((100 * spent(row)) / (spent(rows[0]) || 1)))),
  rows.length > shownRows && h("div.split.note", {},
    h("span", {}, `${rows.length - shownRows} more`),
    h("span.number", {}, money(rows.slice(shownRows).reduce((sum, row) => sum + spent(row), 0)))));

/** @param {SpendData} data */
function plot(data) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("days"));
  /** Resolves a colour of the style sheet for the present theme. @param {string} name */
  const colour = (name) => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  if (chart?.canvas !== canvas || Chart.defaults.color !== colour("faint")) {
    chart?.destroy();
    Object.assign(Chart.defaults, { color: colour("faint"), borderColor: colour("line") });
    Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
    chart = new Chart(canvas, { type: "bar", options });
  }
  chart.data.labels = (data.days ?? []).map((day) =>
    new Date(`${day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" }));
  chart.data.datasets = (data.series ?? []).map(({ key, cost_usd }, i) => (
    { label: key || "unknown", data: cost_usd, backgroundColor: colour(`series-${i}`), maxBarThickness: 44, borderRadius: 2 }));
  chart.update();
}

const options = {
  animation: false,
  maintainAspectRatio: false,
  interaction: { mode: "index", intersect: false },
  scales: {
    x: { stacked: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
    y: { stacked: true, border: { display: false }, ticks: { maxTicksLimit: 6, callback: money } },
  },
  plugins: {
    legend: { position: "bottom", onClick: null, labels: { usePointStyle: true, boxHeight: 8, padding: 16 } },
    tooltip: {
      filter: (/** @type {{raw: number}} */ item) => item.raw > 0,
      callbacks: { label: (/** @type {{raw: number, dataset: {label: string}}} */ item) => ` ${item.dataset.label}: ${money(item.raw)}` },
    },
  },
};

// Pieces that several pages share.

import { get, link } from "./api.js";
import { h } from "./dom.js";
import { cost, moment, money, span } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

const stateNames = {
  stuck: "Stuck", waiting: "Waiting for you", "out-of-quota": "Out of quota", working: "Working", idle: "Idle", ended: "Ended",
};

/** @param {State} state */
export const stateBadge = (state) => h(`span.state.${state}`, {}, stateNames[state]);

/** @param {string} provider */
export const providerBadge = (provider) => h("span.provider", { "data-provider": provider }, provider);

/** @param {Card} card */
export const titleOf = (card) => card.title || `Session ${card.session.slice(0, 8)}`;

/** @param {string} title @param {Child} note @param {...(Child | Child[])} content */
export const panel = (title, note, ...content) =>
  h("section.panel", {}, h("header", {}, h("h2", {}, title), note && h("div.note", {}, note)), ...content);

/** @param {string} label @param {string | number} value @param {string} note @param {string} tone */
export const figure = (label, value, note, tone = "") =>
  h(`div.figure.${tone}`, {}, h("span.label", {}, label), h("strong", {}, value), h("span.note", {}, note));

/** Sets what stands between backquotes as code. @param {string} text */
export const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** Says what is missing and what to do. @param {string} title @param {string} advice */
export const empty = (title, advice) =>
  h("div.empty", {}, h("strong", {}, title), h("p", {}, withCode(advice)));

/** @param {number} percent @param {string} tone */
export const bar = (percent, tone = "") =>
  h(`span.bar.${tone}`, { "aria-hidden": "true" }, h("span", { style: `width: ${Math.min(percent, 100)}%` }));

/** @param {Meter} meter */
export function meter({ title, detail, percent, resets }) {
  const used = percent ?? 0;
  return h("div.meter", {},
    h("div.split", {}, h("span", {}, title), h("span.number", {}, percent === null ? "" : `${percent}%`)),
    bar(used, used >= 100 ? "stuck" : used >= 80 ? "waiting" : ""),
    h("span.note", {}, [detail, resets && `resets in ${span(new Date().toISOString(), resets)}`].filter(Boolean).join(" · ")));
}

/** The budgets that are set for the project in which `harness ui` runs. @returns {Promise<Meter[]>} */
export async function budgets() {
  /** @type {BudgetData} */
  const { budgets, resets } = await get("budgets");
  return (budgets ?? []).filter((budget) => budget.limit_usd).map(({ scope, session, limit_usd, spent_usd, estimated_usd }) => ({
    title: session ? `Session ${session.slice(0, 8)}` : scope === "day" ? "Today" : "This project, today",
    detail: `${money(spent_usd)} of ${money(limit_usd)}${estimated_usd ? `, with ${money(estimated_usd)} estimated` : ""}`,
    percent: Math.floor((100 * spent_usd) / limit_usd),
    resets: session ? null : resets,
  }));
}

/** Links of which one is current. @param {string} label @param {[text: string, href: string, current: boolean][]} options */
export const choices = (label, options) =>
  h("div.choices", { role: "group", "aria-label": label },
    options.map(([text, href, current]) => h("a", { href, "aria-current": current && "true" }, text)));

/** @param {Card[]} cards @param {Time} now @param {string | null} at the event that the views stop at, if any */
export const sessionTable = (cards, now, at) =>
  h("table.sessions", {},
    h("thead", {}, h("tr", {},
      h("th", {}, "Session"), h("th.wide", {}, "Agent"), h("th.wide", {}, "Project"), h("th.wide", {}, "State"),
      h("th.number.wide", {}, "Calls"), h("th.number", {}, "Cost"), h("th.number", {}, "Active"))),
    h("tbody", {}, cards.map((card) => h("tr", { id: `row-${card.id}` },
      h("td.fill", {}, h("a", { href: link("session", { id: card.id, at }) }, titleOf(card))),
      h("td.wide", {}, providerBadge(card.provider)),
      h("td.wide", {}, card.project, card.machine && h("span.note", {}, ` on ${card.machine}`)),
      h("td.wide", {}, stateBadge(card.state)),
      h("td.number.wide", {}, card.tool_calls),
      h("td.number", {}, cost(card.usage)),
      h("td.number.note", { title: moment(card.last) }, `${span(card.last, now)} ago`)))));

/** @type {Record<string, string>} */
const verdictNames = {
  deny: "Refused", ask: "Asked you", continue: "Sent back", context: "Told the agent",
  rewriteOutput: "Changed the result",
};

/** @param {Why} why */
export const verdictBadge = ({ verdict }) =>
  h(`span.verdict.${verdict === "deny" ? "stuck" : verdict === "ask" || verdict === "continue" ? "waiting" : ""}`, {},
    verdictNames[verdict] ?? verdict);

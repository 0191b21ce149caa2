// The list of sessions, and one session's timeline with its handoff.

import { get, link } from "./api.js";
import { h } from "./dom.js";
import { cost, moment, short, span, timeOfDay, tokens } from "./format.js";
import { empty, panel, providerBadge, sessionTable, stateBadge, titleOf, verdictBadge, withCode } from "./parts.js";

/** @type {Page} */
export async function sessions(params) {
  const limit = Number(params.get("limit")) || 50;
  /** @type {SessionsData} */
  const data = await get("sessions", { limit });
  const list = data.sessions?.length
    ? sessionTable(data.sessions, data.at, null)
    : empty("No sessions yet", "Run `harness import` to bring in the history that your agents have kept.");
  const more = data.more && h("a.more", { href: link("sessions", { limit: limit * 2 }) }, "Show more");
  return { title: "Sessions", content: [h("h1", {}, "Sessions"), h("section.panel", {}, list, more)] };
}

/** The entry that was last scrolled to, so that a live update does not scroll there again. */
let shown = "";

/** @type {Page} */
export async function session(params) {
  const [id, at, seq] = [params.get("id"), params.get("at"), params.get("seq")];
  const limit = Number(params.get("limit")) || 200;
  /** @type {SessionData} */
  const data = await get("session", { id, at, seq, limit });
  const { card } = data;
  const timeline = panel("Timeline", `since ${moment(data.entries?.[0]?.time ?? card.started)}`,
    data.earlier && h("a.more", { href: link("session", { id, at, seq, limit: limit * 4 }) }, "Show earlier"),
    data.entries?.length
      ? entries(data.entries, data)
      : empty("Nothing has happened yet", "Prompts and tool calls appear here as they are made."));
  const content = [
    at && h("p.alert.past", {},
      h("span", {}, `As it was on ${moment(data.at)}`),
      h("a", { href: link("session", { id }) }, "Return to the present")),
    h("div.heading", {}, h("h1", {}, titleOf(card)), h("p", {}, stateBadge(card.state), providerBadge(card.provider),
      h("span.note", {}, [card.project, card.branch, card.machine && `on ${card.machine}`].filter(Boolean).join(" · ")))),
    ...(card.troubles ?? []).map((trouble) => h("p.alert", {}, h("strong", {}, "Stuck"), h("span", {}, withCode(trouble)))),
    h("div.beside", {}, timeline, h("aside", {}, handoff(data), facts(card))),
  ];
  const drawn = () => {
    if (shown !== `${id} ${seq}`) document.querySelector(".sought")?.scrollIntoView({ block: "center" });
    shown = `${id} ${seq}`;
  };
  return { title: titleOf(card), content: content.filter((part) => part instanceof HTMLElement), drawn };
}

/** @param {SessionData} data */
const handoff = (data) =>
  panel("Handoff", "what a successor is told", data.handoff?.length
    ? h("div.handoff", {}, data.handoff.flatMap(({ label, text }) => [h("h3", {}, label), h("p", {}, withCode(text))]))
    : empty("Nothing to hand over", "It fills itself from prompts, edits and checks, or by `harness handoff set`."));

/** @param {Card} card */
function facts(card) {
  const rows = [
    ["Cost", cost(card.usage)], ["Tokens", short(tokens(card.usage))], ["Model", card.model || "unknown"],
    ["Tool calls", card.tool_calls], ["Refusals", card.refusals], ["Lasted", span(card.started, card.last)], ["Id", card.session],
  ];
  return panel("Details", null, h("dl", {}, rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])));
}

/** @param {Entry[]} list @param {SessionData} data @returns {HTMLElement} */
const entries = (list, data) =>
  h("ol.timeline", {}, list.map((entry) => {
    const found = entry.seq === data.sought && entry.kind !== "subagent";
    const id = `${entry.kind}-${entry.origin}-${entry.seq}`;
    return h(`li.${entry.kind}.${entry.failed ? "failed" : ""}.${found ? "sought" : ""}`, { id },
      h("time", { datetime: entry.time ?? undefined, title: moment(entry.time) }, timeOfDay(entry.time)),
      h("div.body", {}, body(entry, data), entry.decisions?.map((why) => decision(why, data.card))));
  }));

/** @param {Entry} entry @param {SessionData} data */
function body(entry, data) {
  const title = h("span.title", {}, entry.title);
  if (entry.kind === "subagent") {
    return h("details", { open: true }, h("summary", {}, title, h("span.note", {}, entry.text)), entries(entry.entries ?? [], data));
  }
  if (entry.kind === "prompt" || entry.kind === "answer") return h("div.said", {}, title, h("p", {}, entry.text));
  if (entry.kind === "notice") return h("div.line", {}, title, h("span.note", {}, entry.text));

  const lasted = entry.end ? span(entry.time, entry.end) : "0 s";
  const line = [
    title,
    h("code", {}, entry.text || entry.input?.slice(0, 100)),
    entry.outcome && h("span.outcome", {}, entry.outcome),
    lasted !== "0 s" && h("span.note", {}, lasted),
  ];
  const detail = [entry.input, entry.output].filter(Boolean).map((text) => h("pre", { tabindex: 0 }, text));
  return detail.length ? h("details", {}, h("summary", {}, line), detail) : h("div.line", {}, line);
}

/** @param {Why} why @param {Card} card */
const decision = (why, card) =>
  h(`details.why.${why.verdict}`, { open: why.verdict !== "context" },
    h("summary", {}, verdictBadge(why), h("code", {}, why.rule), h("span.note", {}, why.purpose)),
    why.sent && h("p", {}, withCode(why.sent)),
    h("p.note", {}, "For the evidence: ", h("code", {}, `harness why ${card.machine && `${why.origin}:`}${why.seq}`)));

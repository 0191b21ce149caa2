// Who is at work, who needs a person, and what today has cost.

import { get, link } from "./api.js";
import { h } from "./dom.js";
import { cost, count, short, span, tokens } from "./format.js";
import { budgets, empty, figure, meter, panel, providerBadge, sessionTable, stateBadge, titleOf, withCode } from "./parts.js";

const shownClaims = 4;

/** @type {Page} */
export async function now() {
  /** @type {[NowData, Meter[]]} */
  const [data, limits] = await Promise.all([get("now"), budgets()]);
  const needy = (data.live ?? []).filter((card) => card.state === "stuck" || card.state === "waiting").length;
  return { title: needy ? `(${needy}) Now` : "Now", content: [h("h1.unseen", {}, "Now"), ...board(data, null, limits)] };
}

/**
 * The views at one moment.
 * @param {NowData} data
 * @param {string | null} at the event that they stop at, if any
 * @param {Meter[]} limits
 */
export function board(data, at, limits = []) {
  const live = data.live ?? [];
  /** @param {State} state @param {string} label @param {string} note */
  const tally = (state, label, note) => {
    const n = live.filter((card) => card.state === state).length;
    return figure(label, n, note, n ? state : "");
  };
  const parts = [
    h("div.figures", {},
      tally("stuck", "Stuck", "going round in circles"),
      tally("waiting", "Waiting for you", "asking for permission"),
      tally("working", "Working", `of ${count(live.length, "live session")}`),
      figure(at ? "Spent that day" : "Spent today", cost(data.today), `${short(tokens(data.today))} tokens`)),
    data.collisions?.length && h("div.collisions", { id: "collisions" }, data.collisions.map((collision) =>
      h("p.alert", {}, h("strong", {}, "Collision"), h("span", {},
        collision.sessions?.map((id) => live.find((card) => card.id === id)?.provider ?? "another session").join(" and "),
        " wrote ", h("code", {}, collision.path), ` in ${collision.project}`)))),
    live.length
      ? h("div.cards", { id: "live" }, live.map((card) => sessionCard(card, data.at, at)))
      : h("section.panel", { id: "nobody" }, at
        ? empty("No session was live", "Move the slider to another moment.")
        : empty("No agent is running", "Run `harness setup` once, then start a coding agent. Its session appears here as it works.")),
    limits.length && panel("Budgets", null, h("div.meters", {}, limits.map(meter))),
    data.recent?.length && panel("Earlier sessions", !at && h("a", { href: link("sessions") }, "See all"),
      sessionTable(data.recent, data.at, at)),
  ];
  return parts.filter((part) => part instanceof HTMLElement);
}

/** @param {Card} card @param {Time} now @param {string | null} at */
function sessionCard(card, now, at) {
  const claims = (card.claims ?? []).toSorted((a, b) => Number(b.contended) - Number(a.contended));
  return h(`a.card.${card.state}`, { id: `card-${card.id}`, href: link("session", { id: card.id, at }) },
    h("div.split", {},
      h("span", {}, stateBadge(card.state), card.since && h("span.note", {}, ` for ${span(card.since, now)}`)),
      providerBadge(card.provider)),
    h("h2", {}, titleOf(card)),
    h("p.note", {}, [card.project, card.branch, card.machine && `on ${card.machine}`].filter(Boolean).join(" · ")),
    card.troubles?.map((trouble) => h("p.trouble", {}, withCode(trouble))),
    claims.length > 0 && h("ul.claims", { "aria-label": "Claimed files" },
      claims.slice(0, shownClaims).map((claim) => h(claim.contended ? "li.contended" : "li", { title: claim.path }, claim.path)),
      claims.length > shownClaims && h("li", {}, `+${claims.length - shownClaims}`)),
    h("footer.split", {},
      h("span.note", {},
        [card.model, count(card.tool_calls, "call"), card.refusals && count(card.refusals, "refusal")].filter(Boolean).join(" · ")),
      h("strong.number", {}, cost(card.usage))));
}

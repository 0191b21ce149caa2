// Whether the record can be trusted, what was refused, and how things stood at any past moment.

import { get, link, redraw } from "./api.js";
import { h } from "./dom.js";
import { count, moment } from "./format.js";
import { board } from "./now.js";
import { bar, empty, panel, providerBadge, verdictBadge } from "./parts.js";

/** A longer log is verified only when the reader asks, because that replays all of it. */
const verifiedUnasked = 50_000;

/** @type {Page} */
export async function audit(params) {
  const at = params.get("at");
  /** @type {[AuditData, NowData, Verification]} */
  let [data, then, verification] = await Promise.all([get("audit"), get("now", { at }), get("verification")]);
  if (!verification.finished && data.head <= verifiedUnasked) verification = await get("verification", { start: 1 });
  const content = [
    h("h1", {}, "Audit"),
    verified(verification),
    h("div.pair", {}, panel("Refusals by rule", null, rules(data)), panel("Latest refusals", null, refusals(data))),
    slider(data.head, at, then.at),
    h("div.stack", { id: "then" }, board(then, at)),
  ];
  return { title: "Audit", content };
}

/** @param {Verification} verification */
function verified({ running, finished, error, report }) {
  const onclick = () => get("verification", { start: 1 }).then(redraw, redraw);
  const [tone, headline] = running ? ["", "Replaying the log…"]
    : !finished ? ["", "Not verified yet"]
    : report?.ok ? ["working", "The record is intact"]
    : ["stuck", "Verification failed"];
  const detail = report
    ? `${count(report.events, "event")} replayed · ${count(report.decisions.checked, "decision")} recomputed, ` +
      `${report.decisions.differ} differ, ${report.decisions.unverifiable} unverifiable`
    : error || "Checks the hash chain, rebuilds every view and recomputes every decision.";
  return h(`section.panel.verification.${tone}`, { id: "verification" },
    h("div", { role: "status" },
      h("h2", {}, headline),
      h("p", {}, detail),
      report?.problems?.map((problem) => h("p.trouble", {}, problem)),
      finished && h("p.note", {}, moment(finished),
        report?.digest && " · digest ", report?.digest && h("code", {}, report.digest.slice(0, 16)))),
    h("button", { type: "button", onclick, "aria-disabled": running && "true" }, finished ? "Verify again" : "Verify now"));
}

/** @param {AuditData} data */
function rules({ rules }) {
  if (!rules?.length) return empty("Nothing has been refused", "Ask what the guard would say of a command with `harness check 'COMMAND'`.");
  return h("div.ranking", {}, rules.map(({ rule, purpose, count }) => h("div.meter", {},
    h("div.split", {}, h("code", {}, rule), h("span.number", {}, count)),
    bar((100 * count) / rules[0].count),
    h("span.note", {}, purpose))));
}

/** @param {AuditData} data */
function refusals({ refusals }) {
  if (!refusals?.length) return empty("None so far", "Each refusal is listed here, with a link to its moment.");
  return h("ul.results", {}, refusals.map((refusal) => h("li", {},
    h("a", { href: link("session", { id: refusal.session_id, seq: refusal.seq }) },
      h("div.meta", {}, verdictBadge(refusal), h("code", {}, refusal.rule), providerBadge(refusal.provider),
        h("span.note", {}, moment(refusal.time))),
      refusal.subject && h("code.subject", {}, refusal.subject)))));
}

/** @param {number} head the last event @param {string | null} at @param {Time} time */
function slider(head, at, time) {
  /** @param {Event} event */
  const oninput = (event) => {
    const { valueAsNumber } = /** @type {HTMLInputElement} */ (event.target);
    history.replaceState(null, "", link("audit", { at: valueAsNumber < head ? valueAsNumber : null }));
    redraw();
  };
  const where = at ? `${moment(time)} · event ${Number(at).toLocaleString("en-US")} of ${head.toLocaleString("en-US")}` : "Now";
  const input = h("input", {
    id: "slider", type: "range", min: 1, max: head, value: at ?? head, oninput, "aria-label": "Moment", "aria-valuetext": where,
  });
  // A slider that has been moved no longer follows its value attribute.
  const present = document.getElementById("slider");
  if (present instanceof HTMLInputElement && !present.matches(":active") && location.hash === link("audit", { at })) {
    Object.assign(present, { max: head, value: at ?? head });
  }
  return panel("Look back", h("output", { id: "moment" }, where), h("div.slider", {}, input));
}

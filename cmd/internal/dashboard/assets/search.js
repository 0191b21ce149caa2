// Prompts, commands, paths and answers that hold some words.

import { get, link } from "./api.js";
import { h } from "./dom.js";
import { count, moment } from "./format.js";
import { choices, empty, providerBadge } from "./parts.js";

const fields = ["prompt", "command", "path", "answer"];

/** @type {Page} */
export async function search(params) {
  const query = Object.fromEntries(params);
  const limit = Number(query.limit) || 50;
  /** @type {SearchData} */
  const data = query.q ? await get("search", { ...query, limit }) : { terms: null, hits: null, more: false, projects: {} };
  /** @type {string[]} */
  const providers = await get("providers");
  const filters = { field: fields, provider: providers };
  const hits = data.hits ?? [];
  const narrowing = Object.entries(filters).map(([name, values]) => choices(`By ${name}`,
    ["", ...values].map((value) => [value || "any", link("search", { ...query, [name]: value }), value === (query[name] ?? "")])));
  const results = hits.length
    ? h("ul.results", {}, hits.map((hit) => h("li", {}, h("a", { href: link("session", { id: hit.session_id, seq: hit.seq }) },
      h("div.meta", {}, h("span.verdict", {}, hit.field), providerBadge(hit.provider),
        h("span.note", {}, `${data.projects[hit.project] ?? ""} · ${moment(hit.time)}`)),
      h(hit.field === "command" || hit.field === "path" ? "code.subject" : "p", {}, marked(hit.excerpt, data.terms ?? []))))))
    : empty(query.q ? "Nothing matches" : "Type in the search box", 'Every word must occur, in any case. Put a phrase in "double quotes".');
  return {
    title: query.q ? `Search: ${query.q}` : "Search",
    content: [
      h("div.split.heading", {},
        h("h1", {}, query.q ? `${data.more ? "Newest " : ""}${count(hits.length, "result")} for “${query.q}”` : "Search"),
        h("div.meta", {}, narrowing)),
      h("section.panel", {}, results, data.more && h("a.more", { href: link("search", { ...query, limit: limit * 2 }) }, "Show more")),
    ],
  };
}

/** @param {string} text @param {string[]} terms */
function marked(text, terms) {
  const any = new RegExp(`(${terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return text.split(any).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}

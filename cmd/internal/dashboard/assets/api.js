// Talking to `harness ui`. This script's own address holds the token, so relative ones do too.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string} path */
export const address = (path) => new URL(`api/${path}`, import.meta.url);

/** The last answer about the past. It cannot change, and may have taken a replay to get. */
let past = { url: "", answer: null };

/** @param {string} path @param {Record<string, string | number | null>} query @returns {Promise<any>} */
export async function get(path, query = {}) {
  const url = address(path);
  url.search = given({ ...query, tz: zone });
  if (past.url === url.href) return past.answer;
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (query.at) past = { url: url.href, answer };
  return answer;
}

/** A link to a page. @param {string} page @param {Record<string, string | number | null>} query */
export function link(page, query = {}) {
  const search = given(query);
  return `#/${page}${search && "?"}${search}`;
}

/** Asks for the page to be drawn again. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** @param {Record<string, string | number | null>} query */
const given = (query) =>
  new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))).toString();

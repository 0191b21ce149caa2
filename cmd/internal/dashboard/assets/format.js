// Numbers and times as people read them.

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** @param {number} amount */
export const money = (amount) => (amount > 0 && amount < 0.005 ? "<$0.01" : dollars.format(amount));

/** @param {number} n */
export const short = (n) => compact.format(n);

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Time} time */
export const timeOfDay = (time) => (time ? clock.format(new Date(time)) : "");

/** @param {Time} time */
export const moment = (time) => (time ? calendar.format(new Date(time)) : "");

/** How long it is from one time to a later one. @param {Time} from @param {Time} to */
export function span(from, to) {
  if (!from || !to) return "";
  const seconds = Math.max(Date.parse(to) - Date.parse(from), 0) / 1000;
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

/** @param {Usage} usage */
export const promptTokens = (usage) => usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;

/** @param {Usage} usage */
export const tokens = (usage) => promptTokens(usage) + usage.output_tokens;

/** Use without a price is never shown as free. @param {Usage} usage */
export function cost(usage) {
  if (!usage.unpriced_tokens) return money(usage.cost_usd);
  return `~${money(usage.cost_usd + usage.estimated_usd)}`;
}

// What the dashboard's API answers, as declared by the Go types of package board. Times are RFC 3339.

type State = "stuck" | "waiting" | "out-of-quota" | "working" | "idle" | "ended";

interface Usage {
  requests: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  cost_usd: number;
  unpriced_tokens: number;
}

interface Card {
  id: string;
  session: string;
  provider: string;
  project: string;
  machine: string;
  branch: string;
  model: string;
  title: string;
  state: State;
  since: string | null;
  started: string;
  last: string;
  tool_calls: number;
  refusals: number;
  troubles: string[] | null;
  claims: { path: string; contended: boolean }[] | null;
  usage: Usage;
}

interface Meter {
  title: string;
  detail: string;
  percent: number | null;
  resets: string | null;
}

interface NowData {
  at: string;
  live: Card[] | null;
  recent: Card[] | null;
  collisions: { project: string; path: string; sessions: string[] }[] | null;
  today: Usage;
}

interface BudgetData {
  resets: string;
  budgets: { scope: string; session?: string; limit_usd: number; spent_usd: number; unpriced_tokens: number }[];
}

interface SessionsData {
  at: string;
  sessions: Card[] | null;
  more: boolean;
}

interface Why {
  origin: string;
  seq: number;
  verdict: string;
  rule: string;
  purpose: string;
  sent: string;
}

interface Entry {
  origin: string;
  seq: number;
  time: string;
  end: string | null;
  kind: "prompt" | "answer" | "call" | "gate" | "subagent" | "notice";
  title: string;
  text: string;
  input?: string;
  output?: string;
  outcome?: string;
  failed?: boolean;
  decisions?: Why[];
  entries?: Entry[];
}

interface SessionData {
  at: string;
  card: Card;
  entries: Entry[] | null;
  earlier: boolean;
  sought?: number;
  handoff: { label: string; text: string }[] | null;
}

interface SpendRow extends Usage {
  key: string;
}

interface SpendData {
  days: string[];
  series: { key: string; cost_usd: number[] }[] | null;
  models: SpendRow[] | null;
  projects: SpendRow[] | null;
  total: Usage;
  windows: Meter[] | null;
}

interface Refusal extends Why {
  time: string;
  session_id: string;
  provider: string;
  subject: string;
}

interface AuditData {
  head: number;
  rules: { rule: string; purpose: string; count: number }[] | null;
  refusals: Refusal[] | null;
}

interface Verification {
  running: boolean;
  finished: string | null;
  error: string;
  report: {
    ok: boolean;
    events: number;
    digest: string;
    problems?: string[];
    decisions: { checked: number; differ: number; unverifiable: number };
  } | null;
}

interface Hit {
  origin: string;
  seq: number;
  time: string;
  provider: string;
  session: string;
  session_id: string;
  project: string;
  field: string;
  excerpt: string;
}

interface SearchData {
  terms: string[] | null;
  hits: Hit[] | null;
  projects: Record<string, string>;
  more: boolean;
}

/** A page fetches what it needs and returns its content; drawn runs once that is in the document. */
type Page = (params: URLSearchParams) => Promise<{ title: string; content: Node[]; drawn?: () => void }>;

/** The part of Chart.js that is used. */
declare class Chart {
  static defaults: { color: string; borderColor: string; font: { family: string } };
  constructor(canvas: HTMLCanvasElement, config: object);
  canvas: HTMLCanvasElement;
  data: { labels: string[]; datasets: object[] };
  update(): void;
  destroy(): void;
}

// What the scripts share beside the API's types, which are in types.d.ts.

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

// Shows the page that the address names, and draws it again whenever the log grows.

import { address, link } from "./api.js";
import { audit } from "./audit.js";
import { h, patch } from "./dom.js";
import { now } from "./now.js";
import { search } from "./search.js";
import { session, sessions } from "./session.js";
import { spend } from "./spend.js";

/** @type {Map<string, Page>} */
const pages = new Map(Object.entries({ now, sessions, session, spend, audit, search }));

/** Sessions fall silent and claims lapse without any event. */
const refreshMs = 15_000;

/** @param {string} selector */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = element("main");
const searchBox = /** @type {HTMLInputElement} */ (element("#search input"));

function route() {
  const [name, ...query] = location.hash.slice("#/".length).split("?");
  return { name: pages.has(name) ? name : "now", params: new URLSearchParams(query.join("?")) };
}

async function draw() {
  const { name, params } = route();
  const place = `${name} ${params.get("id")}`;
  try {
    const page = await (pages.get(name) ?? now)(params);
    if (route().name !== name) return;
    show(place, page.content);
    document.title = `${page.title} · harness`;
    page.drawn?.();
  } catch (error) {
    // When harness ui cannot be reached, the last picture is worth more than a message.
    if (error instanceof TypeError && main.dataset.place === place) return console.warn(error);
    const cause = error instanceof Error ? error.message : String(error);
    show("error", [h("section.panel", {},
      h("div.empty", { role: "alert" }, h("strong", {}, "This page cannot be shown"), h("p", {}, cause)))]);
  }
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.getAttribute("href") === link(name === "session" ? "sessions" : name) ? "page" : null;
  }
}

/** @param {string} place @param {Node[]} content */
function show(place, content) {
  if (main.dataset.place === place) return patch(main, content);
  const focusInside = main.contains(document.activeElement);
  main.dataset.place = place;
  main.replaceChildren(...content);
  scrollTo(0, 0);
  if (focusInside) main.focus({ preventScroll: true });
}

let drawing = false;
let stale = false;

/** Draws one page at a time, and once more if anything asked meanwhile. */
async function refresh() {
  stale = true;
  if (drawing) return;
  drawing = true;
  while (stale) {
    stale = false;
    await draw();
  }
  drawing = false;
  main.ariaBusy = null;
}

/** Refreshes at the reader's wish, and dims the page if that takes long. */
function follow() {
  main.ariaBusy = "true";
  refresh();
}

function listen() {
  const status = element("#link");
  const changes = new EventSource(address("changes"));
  changes.onopen = () => Object.assign(status, { className: "state working", textContent: "Live" });
  changes.onerror = () => Object.assign(status, { className: "state stuck", textContent: "Offline" });
  changes.onmessage = refresh;
}

function switchTheme() {
  const dark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  localStorage.setItem("theme", (document.documentElement.style.colorScheme = dark ? "light" : "dark"));
  refresh();
}

document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
element("#theme").onclick = switchTheme;
matchMedia("(prefers-color-scheme: dark)").onchange = refresh;

searchBox.value = route().params.get("q") ?? "";
element("#search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = link("search", { q: searchBox.value.trim() });
};
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== searchBox && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
});

addEventListener("hashchange", follow);
addEventListener("redraw", follow);
setInterval(refresh, refreshMs);
listen();
refresh();

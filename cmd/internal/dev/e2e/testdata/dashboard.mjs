// Uses the dashboard as a person would, in a real browser. It runs in the test's world, with harness on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [executablePath, url, part, hostilePrompt] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => complaints.push(message.text()));
page.on("request", (request) => new URL(request.url()).host === new URL(url).host || complaints.push(`fetched ${request.url()}`));

const see = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const open = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
const hook = (session_id, hook_event_name, fields) =>
  execFileSync("harness-hook", ["claude"], { input: JSON.stringify({ session_id, hook_event_name, cwd: process.cwd(), ...fields }) });

let calls = 0;
const tool = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: `call-${++calls}` });

async function empty() {
  await see(".empty", "harness setup");
  await open("Sessions");
  await see(".empty", "harness import");
  await open("Spend");
  await see(".empty", "Nothing was spent");
  await open("Audit");
  await see(".empty", "Nothing has been refused");
}

async function pages() {
  await see(".figure", "$15.");
  await see(".meter", "of $50.00");

  await page.locator("td a").click();
  await see(".timeline .prompt", "<b>bold</b>");
  assert.equal(await page.locator(".timeline > .prompt p").first().textContent(), hostilePrompt);
  assert.equal(await page.locator("main img, main b").count(), 0);
  await see(".subagent .timeline .call", "echo delegated");
  await see(".call .why", "secret-access");
  await see(".handoff", "cart.txt");
  assert.equal(await page.locator(".timeline > .call", { hasText: "cart.txt" }).count(), 1);

  await open("Spend");
  await see(".ranking", "claude-sonnet-4-6");
  await see(".ranking", "shop");
  await page.getByRole("link", { name: "project", exact: true }).click();
  await page.waitForFunction(() => Chart.getChart("days")?.data.datasets[0].label === "shop");
  assert.ok(await page.evaluate(() => Chart.getChart("days").data.datasets[0].data.reduce((a, b) => a + b) >= 15));

  await page.keyboard.press("/");
  await page.keyboard.type("DELEGATED");
  await page.keyboard.press("Enter");
  await see(".results mark", "delegated");
  await page.locator(".results a").first().press("Enter");
  await see(".sought", "echo delegated");
}

async function live() {
  await open("Now");
  await see("#link", "Live");
  // Without its timer, only a server-sent event can bring news to the page.
  await page.evaluate(() => {
    for (let id = setTimeout(() => {}); id > 0; id--) clearInterval(id);
    window.notReloaded = true;
  });
  hook("one", "UserPromptSubmit", { prompt: "Arrive without a reload" });
  await see(".card.working", "Arrive without a reload");
  await page.locator(".card").focus();

  hook("two", "UserPromptSubmit", { prompt: "Go round in circles" });
  for (const session of ["one", "two"]) {
    hook(session, "PostToolUse", { ...tool("Write", { file_path: `${process.cwd()}/cart.txt`, content: session }), tool_response: {} });
  }
  for (let i = 0; i < 3; i++) hook("two", "PostToolUseFailure", { ...tool("Bash", { command: "make test" }), error: "Exit code 2\nFAIL" });
  await see(".alert", "cart.txt");
  await see(".card.stuck", "make test");
  hook("one", "PermissionRequest", tool("Bash", { command: "npm publish" }));
  await see(".card.waiting", "Arrive without a reload");
  assert.equal(await page.title(), "(2) Now · harness");
  assert.match(await page.evaluate(() => document.activeElement.textContent), /Arrive without a reload/);

  execFileSync("harness", ["daemon", "stop"]);
  hook("three", "UserPromptSubmit", { prompt: "Outlive the daemon" });
  await see(".card", "Outlive the daemon");
  assert.ok(await page.evaluate(() => window.notReloaded));
}

async function slider() {
  await open("Audit");
  await page.getByRole("button", { name: "Verify again" }).waitFor();
  await see(".verification", "The record is intact");
  await see(".ranking", "secret-access");

  const arrival = JSON.parse(execFileSync("harness", ["events", "--session", "one", "--kind", "prompt"])).seq;
  const slider = page.getByRole("slider");
  await slider.fill(String(arrival));
  await see("#moment", `event ${arrival} of`);
  await see("#then .card.working", "Arrive without a reload");
  assert.equal(await page.locator("#then .card").count(), 1);
  await slider.press("ArrowLeft");
  await see("#then .empty", "No session was live");
  await slider.press("Home");
  await see("#then .figure", "$0.00");
  await slider.press("End");
  await see("#then .card.stuck", "Go round in circles");
}

async function looks() {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  assert.equal(await background(), light);

  await page.setViewportSize({ width: 360, height: 740 });
  const fits = async () => assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${page.url()} is too wide`);
  for (const name of ["Now", "Spend", "Audit", "Sessions"]) {
    await open(name);
    await see("h1", name);
    await fits();
  }
  await page.locator("td a", { hasText: "bold" }).click();
  await see("h2", "Timeline");
  await fits();
}

try {
  await page.goto(url);
  for (const check of part === "empty" ? [empty] : [pages, live, slider, looks]) await check();
  // Stopping the daemon ends the stream of changes, which the browser may remark on.
  assert.deepEqual(complaints.filter((text) => !text.startsWith("Failed to load resource")), []);
} catch (error) {
  console.error(complaints, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}

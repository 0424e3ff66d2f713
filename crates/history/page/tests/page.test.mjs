// The page, made by the real command and read in headless Chromium.
// KORU_XTASK names the binary (default: the workspace's debug build), and CHROMIUM the browser (default: on PATH).

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const binary = process.env.KORU_XTASK ?? fileURLToPath(new URL("../../../../target/debug/koru-xtask", import.meta.url));
const root = mkdtempSync(join(tmpdir(), "my café "));
const REPOSITORY = "https://example.com/koru/koru";
const HOSTILE = "Vec<T></script><img src=x onerror=alert(1)>|\n\x1b\0]]>";
const NIGHTS = 120;
let browser;

const commit = (night) => `c0ff${String(night).padStart(4, "0")}`;
const date = (night) => new Date(Date.UTC(2026, 0, 1 + night, 3)).toISOString();

function nights(suite, program, fields) {
  return Array.from({ length: NIGHTS }, (_, night) => {
    const { cpu = 1, ...rest } = fields(night);
    return {
      format: 1, suite, program, backend: "koru", variant: null, status: "ok", commit: commit(night), date: date(night),
      cpu, peak_rss: 3 << 20, samples: [{ cpu: cpu * 0.98 }, { cpu }, { cpu: cpu * 1.04 }], counters: { steps: 1000 },
      meta: { cpu_model: "EPYC" }, ...rest,
    };
  });
}

function history(name, records, snapshots = []) {
  const contents = [records.map((record) => JSON.stringify(record)).join("\n"), ...snapshots.map((snapshot) => JSON.stringify(snapshot))];
  const files = contents.filter(Boolean).map((content, index) => {
    writeFileSync(join(root, `${index}.json`), content);
    return `${index}.json`;
  });
  try {
    execFileSync(binary, ["history", name, ...files], { cwd: root, stdio: "pipe", env: {} });
  } catch (error) {
    if (error.status !== 1) throw error;
  }
}

before(async () => {
  writeFileSync(join(root, "xtask.toml"), `[history]\ntitle = "Koru <nightly>"\nrepository = "${REPOSITORY}"\n`);
  const snapshot = (night, passed) => ({ timestamp: date(night), gitCommit: commit(night), categories: [], summary: { total: 50, passed, failed: 50 - passed } });
  history("full", [
    ...nights("kernels", "sieve", (night) => night < 100 ? { instructions: 5e6 } : { cpu: 1.2, instructions: 6e6, counters: { steps: 1200 } }),
    ...nights("kernels", "broken", (night) => night < NIGHTS - 2 ? {} : { status: "fail", error: "wrong output\nexpected 42" }),
    ...nights("kernels", "spiky", (night) => ({ cpu: night === 60 || night === NIGHTS - 1 ? 2 : 1 })),
    ...nights("kernels", "moved", (night) => night % 2 ? { cpu: 1.5, meta: { cpu_model: "Xeon" } } : {}),
    ...nights("others", "drifted", (night) => ({ cpu: night < 110 ? 1 : 1.06, binary: "5a" })),
    ...nights("kernels", "zero", () => ({ cpu: 0 })),
    ...nights(HOSTILE, HOSTILE, () => ({ commit: HOSTILE, label: HOSTILE, counters: { [HOSTILE]: 1 } })).slice(-1),
  ], [snapshot(100, 40), snapshot(110, 47), snapshot(119, 45)]);
  history("empty", []);
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) => ["chromium", "google-chrome"].map((name) => join(dir, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(executablePath, "install chromium, or name it in CHROMIUM");
  browser = await chromium.launch({ executablePath });
});

after(async () => {
  await browser?.close();
  rmSync(root, { recursive: true });
});

/** A test on a fresh page. It fails on any console message, and on any request to another site. */
function pageTest(name, { dir = "full", hash = "", ...options }, body) {
  test(name, async () => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 1400 }, ...options });
    const page = await context.newPage();
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    await context.route(/^https?:\/\/(?!127\.0\.0\.1)/, (route) => {
      complaints.push(route.request().url());
      return route.abort();
    });
    page.setDefaultTimeout(20_000);
    await page.goto(pathToFileURL(join(root, dir, "index.html")).href + hash);
    await body(page);
    assert.deepEqual(complaints, []);
    await context.close();
  });
}

const panel = (page, program) => page.locator(".panel", { has: page.locator("h3", { hasText: program }) });
const readout = (page) => page.locator("#readout").innerText();

async function chart(page, program) {
  const frame = panel(page, program).locator(".chart");
  await frame.scrollIntoViewIfNeeded();
  await frame.locator("svg").waitFor();
  return frame;
}

async function dotCount(page, program) {
  return (await (await chart(page, program)).locator(".dots").getAttribute("d")).split("M").length - 1;
}

pageTest("each suite has a figure, and each item a panel with its last value", {}, async (page) => {
  assert.equal(await page.title(), "Koru <nightly>");
  assert.equal(await page.locator("figure", { hasText: "kernels" }).locator(".panel").count(), 5);
  for (const [program, value] of [["sieve", "1.20 s"], ["broken", "failed"], ["zero", "0 s"], ["tests that pass", "45"]]) {
    await chart(page, program);
    assert.equal(await panel(page, program).locator(".value").innerText(), value);
  }
});

pageTest("the changes that matter come first, with their commits", {}, async (page) => {
  const rows = await page.locator("#changes .change").allInnerTexts();
  const expected = [/47 → 45 pass/, /Failing.*broken.*wrong output.*c0ff0117\.\.c0ff0118/s,
    /Slower.*sieve.*\+20\.0%.*instructions \+20\.0%; counters changed: steps/s,
    /Machine.*drifted.*\+6\.0%.*with the same binary\s+21 Apr/s, /Unconfirmed.*spiky.*2\.0× for 1 run/s];
  assert.equal(rows.length, expected.length);
  expected.forEach((pattern, index) => assert.match(rows[index], pattern));
  assert.equal(await page.locator("#changes").getByText("c0ff0099..").getAttribute("href"), `${REPOSITORY}/compare/c0ff0099...c0ff0100`);
});

pageTest("a hollow marker, a cross and a step are drawn where they belong", {}, async (page) => {
  const marks = async (program) => {
    const frame = await chart(page, program);
    return Promise.all([".hollow", ".cross", ".step", ".line"].map((mark) => frame.locator(mark).count()));
  };
  assert.deepEqual(await marks("sieve"), [1, 0, 1, 1]);
  assert.deepEqual(await marks("broken"), [0, 2, 0, 1]);
  assert.deepEqual(await marks("spiky"), [0, 0, 0, 1]);
  assert.deepEqual(await marks("moved"), [0, 0, 0, 2]);
});

pageTest("hovering tells of a run, and a click keeps it for its link", {}, async (page) => {
  const box = await (await chart(page, "sieve")).locator(".hollow").boundingBox();
  const centre = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(...centre);
  assert.match(await readout(page), /1\.20 s\s+1\.18 s to 1\.25 s\s+c0ff0100 11 Apr 2026.*1,000 → 1,200.*6,000,000.*EPYC/s);
  await page.mouse.move(0, 0);
  assert.ok(await page.locator("#readout").isHidden());
  await page.mouse.click(...centre);
  const link = page.locator("#readout a").first();
  await link.hover();
  assert.equal(await link.getAttribute("href"), `${REPOSITORY}/commit/c0ff0100`);
});

pageTest("the keyboard reaches every run", {}, async (page) => {
  await chart(page, "broken");
  await panel(page, "broken").locator("a").focus();
  const presses = [["Tab", /failed.*c0ff0119.*expected 42/s], ["ArrowLeft", /c0ff0118/], ["ArrowLeft", /1\.00 s.*c0ff0117.*steps/s],
    ["Home", /c0ff0029/], ["ArrowRight", /c0ff0030/], ["PageDown", /c0ff0118/], ["End", /c0ff0119/]];
  for (const [key, pattern] of presses) {
    await page.keyboard.press(key);
    assert.match(await readout(page), pattern);
  }
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#readout").isHidden());
});

pageTest("metric, range and filter are chosen, and kept in the address", {}, async (page) => {
  assert.equal(await dotCount(page, "sieve"), 91);
  await page.getByRole("button", { name: "All" }).click();
  assert.equal(await dotCount(page, "sieve"), NIGHTS);
  await page.getByRole("button", { name: "30d" }).click();
  await page.getByLabel("Metric").selectOption("Instructions");
  await page.getByLabel("Filter by name").fill("KERN sie");
  assert.equal(await page.evaluate(() => location.hash), "#metric=instructions&range=30d&filter=KERN+sie");
  await page.reload();
  assert.deepEqual(await page.locator(".panel .value").allInnerTexts(), ["6.00 M"]);
  assert.equal(await dotCount(page, "sieve"), 31);
  await page.getByLabel("Filter by name").fill("(");
  await page.getByLabel("Filter by name").fill("no such item");
  assert.match(await page.locator("main").innerText(), /Nothing in this range matches/);
});

pageTest("an item's name opens its large chart, and Back returns", { hash: "#metric=__proto__&range=never&item=0" }, async (page) => {
  await panel(page, "sieve").locator("a").click();
  await page.locator(".back").waitFor();
  assert.ok((await (await chart(page, "sieve")).boundingBox()).width > 1000);
  await page.goBack();
  await chart(page, "spiky");
});

pageTest("the table has each last run against the previous one, and sorts", {}, async (page) => {
  await page.getByRole("button", { name: "Table" }).click();
  const cells = (program) => page.locator("tr", { hasText: program }).locator("td").allInnerTexts();
  assert.deepEqual(await cells("spiky"), ["kernels/spiky koru", "1.00 s", "2.00 s", "2.0×", "c0ff0119", "unconfirmed"]);
  assert.deepEqual((await cells("broken")).slice(2), ["failed", "", "c0ff0119", "wrong output"]);
  assert.deepEqual((await cells("moved")).slice(1, 4), ["1.50 s", "1.50 s", "±0.0%"]);
  await page.getByRole("button", { name: "Change" }).click();
  assert.match(await page.locator("tbody tr").first().innerText(), /spiky/);
});

pageTest("names stay text", {}, async (page) => {
  await (await chart(page, "Vec<T>")).hover();
  const shown = "Vec<T></script><img src=x onerror=alert(1)>|\\n\\u{1b}\\u{0}]]>";
  assert.equal(await panel(page, "Vec<T>").locator("h3 strong").textContent(), shown);
  assert.equal((await readout(page)).split(shown).length - 1, 3);
  assert.equal(await page.locator("img, #readout a").count(), 0);
});

pageTest("an empty history says how to fill it", { dir: "empty" }, async (page) => {
  assert.match(await page.locator("main").innerText(), /No runs yet/);
});

pageTest("the theme follows the system until the reader chooses", { colorScheme: "dark" }, async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(14, 17, 22)");
  await page.getByLabel("Switch between light and dark").click();
  await page.reload();
  assert.equal(await background(), "rgb(246, 247, 249)");
});

pageTest("a phone needs no sideways scrolling, and a tap tells of a run", { viewport: { width: 360, height: 740 }, hasTouch: true }, async (page) => {
  const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  await (await chart(page, "sieve")).tap();
  assert.match(await readout(page), /1\.00 s/);
  assert.equal(await overflows(), false);
  await page.getByRole("button", { name: "Table" }).tap();
  assert.equal(await overflows(), false);
});

pageTest("it works from history serve too", {}, async (page) => {
  const server = spawn(binary, ["history", "serve", "full"], { cwd: root });
  try {
    const [url] = await once(server.stdout, "data");
    await page.goto(String(url).trim());
    assert.equal(await dotCount(page, "sieve"), 91);
  } finally {
    server.kill();
  }
});

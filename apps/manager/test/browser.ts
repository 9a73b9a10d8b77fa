import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { available, eventually } from "@hostwright/lab/process";
import { chromium, firefox } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { buildPage } from "../scripts/build-page.mjs";
import { serveWebPage } from "../src/web/serve.ts";
import { root } from "./command.ts";

export const inFirefox = process.env.HOSTWRIGHT_BROWSER === "firefox";
const program = inFirefox ? "firefox-esr" : "chromium";
const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, program))
  .find(existsSync);

export const browserAvailable = () => available(executablePath !== undefined, `Install Debian's ${program}.`);

/** The page, compiled into a folder that goes with the test file. */
export async function compiledPage() {
  mkdirSync(join(root, ".cache"), { recursive: true });
  const dir = mkdtempSync(join(root, ".cache", "page-"));
  await buildPage(dir);
  return { files: pathToFileURL(`${dir}/`), remove: () => rmSync(dir, { recursive: true, force: true }) };
}

async function listening(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  return { port: server.address().port, close };
}

/** A reverse proxy that serves the page under a prefix. While it is frozen, requests get no answer. */
export async function proxyTo(upstream) {
  const prefix = "/tools/fleet";
  let gate: { opened: Promise<void>; open(): void } | undefined;
  const proxy = { url: "", upstream, strays: [], freeze, thaw };
  function freeze() {
    let open;
    const opened = new Promise<void>((resolve) => (open = resolve));
    gate = { opened, open };
  }
  function thaw() {
    gate?.open();
    gate = undefined;
  }
  const { port, close } = await listening(async ({ url }, response) => {
    if (!url.startsWith(`${prefix}/`)) {
      proxy.strays.push(url);
      return response.writeHead(404).end();
    }
    await gate?.opened;
    request(proxy.upstream + url.slice(prefix.length), { agent: false }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end()))
      .end();
  });
  onTestFinished(close);
  return Object.assign(proxy, { url: `http://127.0.0.1:${port}${prefix}/` });
}

/** Whatever Firefox wants from beyond loopback goes to a proxy that refuses it. */
function launchFirefox(port) {
  const firefoxUserPrefs = { "network.proxy.type": 1, "network.proxy.failover_direct": false, "network.trr.mode": 5 };
  for (const scheme of ["http", "ssl"])
    Object.assign(firefoxUserPrefs, {
      [`network.proxy.${scheme}`]: "127.0.0.1",
      [`network.proxy.${scheme}_port`]: port,
    });
  Object.assign(firefoxUserPrefs, { "network.proxy.allow_bypass": false, "network.dns.disabled": true });
  return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs });
}

const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** One browser for the tests of a `describe`. */
export function useBrowser() {
  let browser, compiled, refuser;
  beforeAll(async () => {
    refuser = await listening((_, response) => response.writeHead(403).end());
    compiled = await compiledPage();
    browser = await (inFirefox ? launchFirefox(refuser.port) : chromium.launch({ executablePath, args }));
  });
  afterAll(async () => {
    await browser?.close();
    compiled?.remove();
    refuser?.close();
  });

  /** `complaints` has what the console says, and each request that leaves the page's address. */
  async function visit(url, { hash = "", prepare = undefined } = {}) {
    const page = await browser.newPage({ viewport: { width: 1360, height: 1000 } });
    page.setDefaultTimeout(90_000);
    onTestFinished(() => page.close());
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (asked) => asked.url().startsWith(url) || complaints.push(asked.url()));
    await prepare?.(page);
    await page.goto(url + hash);
    await page.waitForSelector("#summary");
    return { page, complaints };
  }

  /** Serves a simulated world, and opens its page through a proxy. */
  async function open(world, { hash = "", prepare = undefined, ...sights } = {}) {
    const serve = async () => {
      const server = await serveWebPage({
        address: { host: "127.0.0.1", port: 0 },
        files: compiled.files,
        overview: world.manager.engine.overview,
        store: world.store,
        source: () => ({ source: "https://git.example.com/infra/fleet.git", revision: "4f9c2e71ab0d5836" }),
        now: () => world.clock.now(),
        ...sights,
      });
      let closed;
      const close = () => (closed ??= server.close());
      onTestFinished(close);
      return { url: server.url, close };
    };
    const server = await serve();
    const proxy = await proxyTo(server.url);
    return { ...(await visit(proxy.url, { hash, prepare })), server, serve, proxy };
  }
  return { visit, open };
}

export const namesIn = (page) => page.locator("#found tbody th").allInnerTexts();
export const focused = (page) => page.evaluate(() => document.activeElement.textContent);
export const selected = (page) => page.evaluate(() => getSelection().toString());

export function rowsBecome(page, count) {
  return eventually(`${count} rows`, async () => (await namesIn(page)).length === count);
}

export function namesBecome(page, names) {
  return eventually(names.join(), async () => {
    const shown = await namesIn(page);
    if (shown.join() !== names.join()) throw new Error(shown.join());
    return true;
  });
}

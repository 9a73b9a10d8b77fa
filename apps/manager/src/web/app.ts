import { readFile } from "node:fs/promises";
import { BlockList, isIP } from "node:net";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { fleetView, type Sights } from "./fleet-view.ts";
import { HistoryPages } from "./history.ts";
import { hostDetail } from "./host-detail.ts";
import { objectDetail } from "./object-detail.ts";

/** Both builds compile the page into this folder beside this module. */
const builtPage = new URL("./public/", import.meta.url);

const contentTypes: Readonly<Record<string, string>> = {
  html: "text/html; charset=utf-8",
  css: "text/css; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  svg: "image/svg+xml",
};

const headers = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

function isLoopback(host: string): boolean {
  const family = isIP(host);
  if (family === 0) return host === "localhost" || host.endsWith(".localhost");
  return loopback.check(host, family === 6 ? "ipv6" : "ipv4");
}

/** A site that points its own name at 127.0.0.1 could otherwise read the page through a visitor's browser. */
const loopbackNamesOnly: MiddlewareHandler = async (c, next) => {
  if (isLoopback(new URL(c.req.url).hostname.replace(/^\[|\]$/g, ""))) return next();
  return c.text("This page listens on loopback and answers only to localhost. See --web-address.\n", 403);
};

async function readAsset(file: string, folder: URL): Promise<string | undefined> {
  try {
    return await readFile(new URL(file, folder), "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function searchOf({ req }: Context): [query: string, page: number] {
  const { q = "", page = "" } = req.query();
  return [q, Number.parseInt(page, 10) || 1];
}

/** @param ip The address that it listens on. */
export function webApp(sights: Sights, ip: string, files = builtPage): Hono {
  const app = new Hono().use(async (c, next) => {
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
    if (c.req.method === "GET" || c.req.method === "HEAD") return next();
    return c.text("This page is read-only.\n", 405, { allow: "GET, HEAD" });
  });
  if (isLoopback(ip)) app.use(loopbackNamesOnly);
  const history = new HistoryPages(sights.store, sights.now);
  return app
    .get("/api/fleet", (c) => c.json(fleetView(sights, ...searchOf(c))))
    .get("/api/history", async (c) => c.json(await history.view(...searchOf(c))))
    .get("/api/host", (c) => c.json(hostDetail(sights, c.req.query("name") ?? "") ?? null))
    .get("/api/object", (c) => c.json(objectDetail(sights, c.req.query("name") ?? "") ?? null))
    .get("*", async (c) => {
      const path = c.req.path === "/" ? "/index.html" : c.req.path;
      const [, file = "", extension = ""] = /^\/([a-z-]{1,40}\.([a-z]+))$/.exec(path) ?? [];
      const contentType = Object.hasOwn(contentTypes, extension) && contentTypes[extension];
      const text = contentType && (await readAsset(file, files));
      return text ? c.body(text, 200, { "content-type": contentType }) : c.notFound();
    });
}

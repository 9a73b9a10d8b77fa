import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { probe } from "./readiness.ts";

describe("a readiness check", () => {
  const server = createServer((request, response) => response.writeHead(Number(request.url.slice(1))).end());
  let port;
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    port = server.address().port;
  });
  afterAll(() => server.close());

  it.each([undefined, "/200", "/302"])("passes with the path %s", async (path) => {
    expect(await probe("127.0.0.1", { port, path })).toBeUndefined();
  });

  it("names the status of an answer that fails it", async () => {
    expect(await probe("127.0.0.1", { port, path: "/503" })).toContain("answered with 503");
  });

  it.each([undefined, "/200"])("fails where nothing listens, with the path %s", async (path) => {
    expect(await probe("127.0.0.2", { port, path })).toContain("ECONNREFUSED");
  });
});

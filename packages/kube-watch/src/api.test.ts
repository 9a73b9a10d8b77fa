import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { connectUntrusted } from "./connect.ts";

test("a fence is asked once the connection stands, new or kept, and its objection sends nothing", async () => {
  const paths: string[] = [];
  const server = createServer((request, response) => response.end(JSON.stringify([paths.push(request.url)])));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const clusters = [{ name: "a", cluster: { server: `http://127.0.0.1:${server.address().port}` } }];
  const contexts = [{ name: "a", context: { cluster: "a" } }];
  const api = await connectUntrusted(JSON.stringify({ clusters, contexts, "current-context": "a" }));
  onTestFinished(() => {
    api.close();
    server.close();
  });
  const remove = (path, objection?) => api.request({ method: "DELETE", path, fence: () => objection });
  expect(await remove("/new", "too late")).toEqual({ kind: "unanswered", message: "too late" });
  for (const path of ["/first", "/second"]) expect((await remove(path)).kind).toBe("ok");
  expect(await remove("/kept", "too late")).toEqual({ kind: "unanswered", message: "too late" });
  await remove("/third");
  expect(paths).toEqual(["/first", "/second", "/third"]);
});

test("a connection is kept, until it brings a 5xx or is given up", async () => {
  let connections = 0;
  const server = createServer((request, response) => response.writeHead(Number(request.url.slice(1))).end("{}"));
  await once(server.on("connection", () => connections++).listen(0, "127.0.0.1"), "listening");
  const clusters = [{ name: "a", cluster: { server: `http://127.0.0.1:${server.address().port}` } }];
  const contexts = [{ name: "a", context: { cluster: "a" } }];
  const api = await connectUntrusted(JSON.stringify({ clusters, contexts, "current-context": "a" }));
  onTestFinished(() => {
    api.close();
    server.close();
  });
  async function connectionsAfter(...statuses) {
    for (const status of statuses) expect((await api.request({ path: `/${status}` })).status).toBe(status);
    return connections;
  }
  expect(await connectionsAfter(200, 404, 200)).toBe(1);
  expect(await connectionsAfter(500, 200, 200)).toBe(2);
  api.reconnect();
  expect(await connectionsAfter(200)).toBe(3);
});

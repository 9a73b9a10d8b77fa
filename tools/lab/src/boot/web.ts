import { createReadStream, statSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { type Bmc, collection, link, type Resource } from "./bmc.ts";

export const bmcLogin = { username: "admin", password: "lab-bmc-password" };

type Reply = readonly [status: number, body?: object];

function refusal(status: number, message: string): Reply {
  return [status, { error: { code: "Base.1.0.GeneralError", message } }];
}

function resourcesOf(bmcs: ReadonlyMap<string, Bmc>): Record<string, Resource | undefined> {
  const all = (kind: string): Resource => ({ read: collection([...bmcs.keys()].map((name) => `${kind}/${name}`)) });
  return {
    "": { read: { RedfishVersion: "1.6.0", Systems: link("Systems"), Managers: link("Managers") } },
    Systems: all("Systems"),
    Managers: all("Managers"),
    ...Object.assign({}, ...[...bmcs.values()].map((bmc) => bmc.resources())),
  };
}

async function redfish(bmcs: ReadonlyMap<string, Bmc>, request: IncomingMessage, path: string): Promise<Reply> {
  const allowed = request.headers.authorization === `Basic ${btoa(`${bmcLogin.username}:${bmcLogin.password}`)}`;
  if (path !== "" && !allowed) return refusal(401, "The login is wrong");
  const { read, write } = resourcesOf(bmcs)[path] ?? {};
  const id = path.split("/").at(-1) || "Root";
  if (request.method === "GET" && read) return [200, { ...link(path), Id: id, Name: id, ...read }];
  if (request.method === "GET" || !write) return refusal(404, "There is no such resource");
  const body = Number(request.headers["content-length"]) ? await json(request) : {};
  await write(body as Record<string, unknown>);
  return [204];
}

function serveFile(file: string, request: IncomingMessage, response: ServerResponse): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) response.writeHead(404).end();
  else if (request.method === "HEAD") response.writeHead(200, { "content-length": stats.size }).end();
  else createReadStream(file).pipe(response.writeHead(200, { "content-length": stats.size }));
}

/** The machines' BMCs, and the folder with the images and Ironic's ISOs. */
export function createWeb(bmcs: ReadonlyMap<string, Bmc>, folder: string): Server {
  return createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://lab");
    const path = /^\/redfish\/v1\/?(.*?)\/?$/.exec(pathname)?.[1];
    if (path === undefined) return serveFile(join(folder, pathname), request, response);
    const [status, body] = await redfish(bmcs, request, path).catch((error: Error) => refusal(400, error.message));
    response.writeHead(status, { "content-type": "application/json", allow: "GET, PATCH, POST" });
    response.end(JSON.stringify(body));
  });
}

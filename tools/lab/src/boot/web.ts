import { createReadStream, statSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Bmc } from "./bmc.ts";
import { collection, type Json, link, type Resource } from "./redfish.ts";
import { UpdateService } from "./update-service.ts";

export const bmcLogin = { username: "admin", password: "lab-bmc-password" };

type Reply = readonly [status: number, body?: object, headers?: Record<string, string>];

function refusal(status: number, message: string): Reply {
  return [status, { error: { code: "Base.1.0.GeneralError", message } }];
}

type Resources = Record<string, Resource | undefined>;

function resourcesOf(bmcs: ReadonlyMap<string, Bmc>, updates: UpdateService): Resources {
  const all = (kind: string): Resource => ({ read: collection([...bmcs.keys()].map((name) => `${kind}/${name}`)) });
  return {
    "": {
      read: {
        RedfishVersion: "1.6.0",
        Systems: link("Systems"),
        Managers: link("Managers"),
        UpdateService: link("UpdateService"),
      },
    },
    ...updates.resources(),
    Systems: all("Systems"),
    Managers: all("Managers"),
    ...Object.assign({}, ...[...bmcs.values()].map((bmc) => bmc.resources())),
  };
}

async function redfish(resources: Resources, request: IncomingMessage, path: string): Promise<Reply> {
  const allowed = request.headers.authorization === `Basic ${btoa(`${bmcLogin.username}:${bmcLogin.password}`)}`;
  if (path !== "" && !allowed) return refusal(401, "The login is wrong");
  const { read, write, begin } = resources[path] ?? {};
  const id = path.split("/").at(-1) || "Root";
  if (request.method === "GET" && read) return [200, { ...link(path), Id: id, Name: id, ...read }];
  if (request.method === "GET" || !(write || begin)) return refusal(404, "There is no such resource");
  const body = (Number(request.headers["content-length"]) ? await json(request) : {}) as Json;
  if (begin) return [202, undefined, { location: `/redfish/v1/${await begin(body)}` }];
  await write?.(body);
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
  const updates = new UpdateService((system = [...bmcs.keys()][0] ?? "") => bmcs.get(system)?.machine.firmware);
  return createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://lab");
    const path = /^\/redfish\/v1\/?(.*?)\/?$/.exec(pathname)?.[1];
    if (path === undefined) return serveFile(join(folder, pathname), request, response);
    const [status, body, headers] = await redfish(resourcesOf(bmcs, updates), request, path).catch((error: Error) =>
      refusal(400, error.message),
    );
    response.writeHead(status, { "content-type": "application/json", allow: "GET, PATCH, POST", ...headers });
    response.end(JSON.stringify(body));
  });
}

import {
  type CloudSession,
  type Connection,
  encodeMark,
  type Listing,
  type Mark,
  markKeys,
  type Outcome,
  type Server,
  type ServerTask,
} from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import {
  accepted,
  acceptedWith,
  type Call,
  checked,
  createHttp,
  endpointOf,
  failed,
  type Http,
  itemsOf,
  path,
  readAllPages,
  requiredLine,
} from "@hostwright/provider-kit";
import { AcmePage, type AcmeShape, classify, tagPrefix, toServer } from "./api.ts";

type AcmeServer = Server<AcmeShape["details"]>;
type Done = Promise<Outcome<AcmeShape>>;

function refusedAs(result: Result<unknown>, code: string): boolean {
  return !result.ok && result.fault.code === code;
}

/** Every key of the mark, with null for those to remove. Other people's tags are not mentioned, so they stay. */
function tagsFor(mark: Mark | undefined): Record<string, string | null> {
  const removed = Object.fromEntries(markKeys.map((key) => [tagPrefix + key, null]));
  return { ...removed, ...(mark && encodeMark(mark, tagPrefix)) };
}

async function list(http: Http): Promise<Result<Listing<AcmeShape["details"]>>> {
  const operation = "list machines";
  let accountId: string | undefined;
  const servers = await readAllPages<AcmeServer, string>(operation, (after) =>
    http.send({ operation, method: "GET", path: "/machines", query: { after } }, ({ json }) => {
      const { project, next } = checked(AcmePage, json);
      accountId = project;
      return { items: itemsOf(json, "machines", toServer), next };
    }),
  );
  return servers.ok ? ok({ servers: servers.value, accountId }) : servers;
}

function openSession(http: Http): CloudSession<AcmeShape> {
  const send = (call: Call): Promise<Result<AcmeServer>> => http.send(call, ({ json }) => toServer(json));

  async function edit({ server }: ServerTask<AcmeShape>, operation: string, json: object): Done {
    return acceptedWith<AcmeShape>(
      await send({ operation, method: "PATCH", path: path`/machines/${server.id}`, json }),
    );
  }

  async function act({ server }: ServerTask<AcmeShape>, verb: "start" | "stop" | "restart"): Done {
    const call: Call = { operation: `${verb} machine`, method: "POST", path: path`/machines/${server.id}/${verb}` };
    const result = await send(call);
    if (refusedAs(result, "busy")) return { kind: "waiting", message: "the machine is starting", retryMs: 5000 };
    return acceptedWith<AcmeShape>(result);
  }

  return {
    list: () => list(http),
    async read(id) {
      const result = await send({ operation: "read machine", method: "GET", path: path`/machines/${id}` });
      if (result.ok) return ok({ kind: "present", server: result.value });
      return refusedAs(result, "no_such_machine") ? ok({ kind: "gone" }) : result;
    },
    async create({ host, mark, deadline, bootData }) {
      const boot = await bootData();
      if (!boot.ok) return failed(boot.fault);
      const { userData } = boot.value;
      const json = { ...host.spec, name: host.hostname, tags: encodeMark(mark, tagPrefix), userData };
      const call: Call = { operation: "create machine", method: "POST", path: "/machines", json };
      return acceptedWith<AcmeShape>(await send({ ...call, deadline, sensitive: [userData] }));
    },
    async delete({ server }) {
      const result = await send({ operation: "delete machine", method: "DELETE", path: path`/machines/${server.id}` });
      return refusedAs(result, "no_such_machine") ? { kind: "accepted" } : accepted<AcmeShape>(result);
    },
    mark: (task) => edit(task, "mark machine", { tags: tagsFor(task.mark) }),
    unmark: (task) => edit(task, "unmark machine", { tags: tagsFor(undefined) }),
    update: (task) => edit(task, "set backups", { backups: task.host.spec.backups }),
    power: (task, on) => act(task, on ? "start" : "stop"),
    reboot: (task) => act(task, "restart"),
    describe: async ({ details }) => ok(details),
    close: http.close,
  };
}

export async function connect(connection: Connection): Promise<Result<CloudSession<AcmeShape>>> {
  const token = requiredLine(connection.secret, "token");
  if (!token.ok) return token;
  const endpoint = endpointOf(connection.secret);
  if (!endpoint.ok) return endpoint;
  const headers = { authorization: `Bearer ${token.value}` };
  return ok(
    openSession(createHttp(connection, { baseUrl: endpoint.value, headers, sensitive: [token.value], classify })),
  );
}

import type { Connection } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  createHttp,
  endpointOf,
  type Http,
  optionalLine,
  type Reply,
  requiredLine,
} from "@hostwright/provider-kit";
import { classify } from "./errors.ts";

/** The first with every field that a listing asks for. */
const oldestVersion = 61;
/** The first version with each of the later features that are used. */
export const firstVersion = {
  history: 78,
  inventory: 81,
  parents: 83,
  firmware: 86,
  service: 87,
  disablePowerOff: 95,
} as const;

/** Sends calls, with paths below `/v1`, at the newest version that both sides speak. */
export interface Client extends Http {
  /** The minor number of that version. */
  version(): Promise<Result<number>>;
}

function openStandalone(connection: Connection): Result<Http> {
  const { secret } = connection;
  const endpoint = endpointOf(secret);
  if (!endpoint.ok) return endpoint;
  const options = {
    baseUrl: endpoint.value.replace(/\/v1\/*$/, ""),
    classify,
    requestIdHeader: "openstack-request-id",
  };
  if ((optionalLine(secret, "username") ?? optionalLine(secret, "password")) === undefined) {
    return ok(createHttp(connection, { ...options, sensitive: [] }));
  }
  const username = requiredLine(secret, "username");
  if (!username.ok) return username;
  const password = requiredLine(secret, "password");
  if (!password.ok) return password;
  const login = `${username.value}:${password.value}`;
  const headers = { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  return ok(createHttp(connection, { ...options, headers, sensitive: [login, password.value] }));
}

async function negotiate(http: Http): Promise<Result<number>> {
  const operation = "read API version";
  const newest = await http.send({ operation, method: "GET", path: "/v1/" }, ({ headers }) => {
    const minor = /^1\.(\d+)$/.exec(headers["x-openstack-ironic-api-maximum-version"] ?? "")?.[1];
    return minor === undefined ? undefined : Number(minor);
  });
  if (!newest.ok) return newest;
  if (newest.value >= oldestVersion) return ok(Math.min(newest.value, firstVersion.disablePowerOff));
  const message = `this Ironic speaks API 1.${newest.value} at most, and 1.${oldestVersion} (Ussuri) is needed`;
  return fail(fault("InvalidSpec", operation, message));
}

function versioned(http: Http): Client {
  let agreed: Promise<Result<number>> | undefined;

  async function version(): Promise<Result<number>> {
    agreed ??= negotiate(http);
    const result = await agreed;
    if (!result.ok) agreed = undefined;
    return result;
  }

  async function send<T>(call: Call, decode: (reply: Reply) => T | undefined): Promise<Result<T>> {
    const minor = await version();
    if (!minor.ok) return minor;
    const headers = { "x-openstack-ironic-api-version": `1.${minor.value}` };
    const result = await http.send({ ...call, path: `/v1${call.path}`, headers }, decode);
    // Ironic was rolled back to an older release.
    if (!result.ok && result.fault.status === 406) agreed = undefined;
    return result;
  }

  return { version, send, close: () => http.close() };
}

async function openFromCloudsYaml(connection: Connection): Promise<Result<Http>> {
  // Loaded late: it brings a YAML parser, which a standalone Ironic does not need.
  const { openService, readStandalone } = await import("@hostwright/keystone");
  const login = readStandalone(connection.secret, "baremetal");
  if (!login.ok) return login;
  const { endpoint, username, password, ...others } = connection.secret;
  if (login.value) return openStandalone({ ...connection, secret: { ...others, ...login.value } });
  return openService(connection, { types: ["baremetal", "bare-metal"], classify });
}

export async function openClient(connection: Connection): Promise<Result<Client>> {
  const standalone = connection.secret["clouds.yaml"] === undefined;
  const http = standalone ? openStandalone(connection) : await openFromCloudsYaml(connection);
  return http.ok ? ok(versioned(http.value)) : http;
}

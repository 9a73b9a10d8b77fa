import type { Connection } from "@hostwright/core";
import { fail, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  checked,
  createHttp,
  maybe,
  type Reply,
  UnreadableReply,
  type Verdict,
} from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { CatalogEntry } from "./catalog.ts";
import type { CloudConfig } from "./clouds-yaml.ts";
import { isMapping } from "./document.ts";

export interface Token {
  readonly id: string;
  readonly projectId: string | undefined;
  readonly catalog: readonly CatalogEntry[];
  /** On our own clock. */
  readonly expiresAt: number;
}

export interface Login {
  /** A token with life left in it. Concurrent callers share one request. */
  token(): Promise<Result<Token>>;
  /** Makes the next `token` log in, unless another caller has replaced this one already. */
  discard(token: Token): void;
  close(): Promise<void>;
}

const Endpoint = Type.Object({
  interface: Type.String(),
  region_id: maybe(Type.String()),
  region: maybe(Type.String()),
  url: Type.String(),
});

const TokenReply = Type.Object({
  token: Type.Object({
    issued_at: maybe(Type.String()),
    expires_at: Type.String(),
    /** A login without a project has neither of these. */
    project: maybe(Type.Object({ id: Type.String() })),
    catalog: maybe(Type.Array(Type.Object({ type: maybe(Type.String()), endpoints: maybe(Type.Array(Endpoint)) }))),
  }),
});

const renewAtShareOfLife = 0.8;
const renewAgainMs = 30_000;

/** The message of Keystone's error body, which the middleware in front of each service uses too. */
export function keystoneMessage({ json }: Reply): string | undefined {
  const error = isMapping(json) ? json.error : undefined;
  return isMapping(error) && typeof error.message === "string" && error.code !== undefined ? error.message : undefined;
}

function classify(_call: Call, reply: Reply): Verdict | undefined {
  if (reply.status === 401 && reply.headers["openstack-auth-receipt"]) {
    return { class: "Credentials", message: "this user needs a second factor; use an application credential" };
  }
  const message = keystoneMessage(reply);
  if (message === undefined) return undefined;
  if (reply.status === 429) return { class: "RateLimited", message };
  // 404 is the answer to an application credential that was deleted, or whose user was.
  return { class: [400, 401, 403, 404].includes(reply.status) ? "Credentials" : "Transient", message };
}

function decodeToken(reply: Reply, sentAt: number): Token | undefined {
  const { token } = checked(TokenReply, reply.json);
  const id = reply.headers["x-subject-token"];
  // Both times are Keystone's, so it does not matter how far its clock is from ours.
  const lifeMs = Date.parse(token.expires_at) - (token.issued_at ? Date.parse(token.issued_at) : sentAt);
  if (!id) throw new UnreadableReply("the header X-Subject-Token is missing");
  if (Number.isNaN(lifeMs)) throw new UnreadableReply("token.expires_at or token.issued_at is not a date");
  const catalog = (token.catalog ?? []).flatMap(({ type, endpoints }) =>
    (endpoints ?? []).map((entry) => ({
      type: type ?? "",
      interface: entry.interface,
      region: entry.region_id ?? entry.region ?? undefined,
      url: entry.url,
    })),
  );
  return { id, projectId: token.project?.id, catalog, expiresAt: sentAt + lifeMs };
}

export function openLogin(connection: Connection<unknown>, config: CloudConfig): Login {
  const { clock } = connection;
  const http = createHttp(connection, {
    baseUrl: config.authUrl,
    tls: config.tls,
    sensitive: [config.credentials.secret],
    classify,
    requestIdHeader: "x-openstack-request-id",
  });
  const json = { auth: config.credentials.auth };
  const call: Call = { operation: "log in", method: "POST", path: "/auth/tokens", json, write: false };
  let held: { readonly token: Token; readonly renewAt: number } | undefined;
  let pending: Promise<Result<Token>> | undefined;

  async function logIn(): Promise<Result<Token>> {
    const sentAt = clock.now();
    const result = await http.send(call, (reply) => decodeToken(reply, sentAt));
    pending = undefined;
    if (result.ok) {
      held = { token: result.value, renewAt: sentAt + (result.value.expiresAt - sentAt) * renewAtShareOfLife };
      return result;
    }
    if (held && result.fault.class !== "Credentials" && clock.now() < held.token.expiresAt) {
      // Keystone is out of reach, but the token that we have is still good.
      held = { token: held.token, renewAt: Math.min(clock.now() + renewAgainMs, held.token.expiresAt) };
      return ok(held.token);
    }
    held = undefined;
    // The fault comes back from a call to some service, where a status of 404 would read as "no such server".
    const { status, ...rest } = result.fault;
    return fail({ ...rest, ...(status && { code: `Keystone ${status}` }) });
  }

  return {
    token() {
      if (held && clock.now() < held.renewAt) return Promise.resolve(ok(held.token));
      pending ??= logIn();
      return pending;
    },
    discard(token) {
      if (held?.token === token) held = undefined;
    },
    close: http.close,
  };
}

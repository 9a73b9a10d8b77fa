import { randomInt } from "node:crypto";
import { group, type JoinDetails } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import { namespacePath } from "../paths.ts";
import { discover, type JoinOptions } from "./discovery.ts";
import { failed, isConflict, isMissing } from "./failure.ts";
import type { Texts } from "./node.ts";

interface TokenSecret {
  readonly metadata: { readonly uid: string; readonly resourceVersion: string; readonly annotations?: Texts };
  readonly data?: Texts;
}

export const tokenNamespace = "kube-system";
const secretsPath = `${namespacePath(tokenNamespace)}/secrets`;
const hostAnnotation = `${group}/host`;

function secretName(id: string): string {
  return `bootstrap-token-${id}`;
}

function secretPath(id: string): string {
  return `${secretsPath}/${encodeURIComponent(secretName(id))}`;
}

function fieldOf({ data }: TokenSecret, key: string): string {
  return Buffer.from(data?.[key] ?? "", "base64").toString();
}

function hostOf({ metadata }: TokenSecret): string | undefined {
  return metadata.annotations?.[hostAnnotation];
}

function newSecret(id: string, host: string, expiration: string): object {
  return {
    metadata: { name: secretName(id), annotations: { [hostAnnotation]: host } },
    type: "bootstrap.kubernetes.io/token",
    stringData: {
      "token-id": id,
      "token-secret": Array.from({ length: 16 }, () => randomInt(36).toString(36)).join(""),
      expiration,
      description: `Lets host ${host} join. Issued by Hostwright.`,
      "usage-bootstrap-authentication": "true",
      "usage-bootstrap-signing": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    },
  };
}

async function ensureSecret(api: KubeApi, id: string, host: string, expiresAt: number): Promise<Result<TokenSecret>> {
  const operation = `issue bootstrap token ${id}`;
  const expiration = new Date(Math.ceil(expiresAt / 1000) * 1000).toISOString().replace(".000", "");
  const body = newSecret(id, host, expiration);
  const created = await api.request<TokenSecret>({ method: "POST", path: secretsPath, body });
  if (created.kind === "ok") return ok(created.body);
  if (created.kind !== "refused" || created.reason !== "AlreadyExists") return failed(operation, created);

  const read = await api.request<TokenSecret>({ path: secretPath(id) });
  if (read.kind !== "ok") return failed(operation, read);
  const owner = hostOf(read.body);
  if (owner !== host)
    return fail(fault("Conflict", operation, `it exists, and ${owner ? `is host ${owner}'s` : "is not Hostwright's"}`));
  if (Date.parse(fieldOf(read.body, "expiration")) >= expiresAt) return ok(read.body);

  const { uid, resourceVersion } = read.body.metadata;
  const patch = { metadata: { uid, resourceVersion }, stringData: { expiration } };
  const extended = await api.request<TokenSecret>({ method: "PATCH", path: secretPath(id), body: patch });
  return extended.kind === "ok" ? ok(extended.body) : failed(operation, extended);
}

export async function issueToken(
  api: KubeApi,
  id: string,
  host: string,
  expiresAt: number,
  join: JoinOptions,
): Promise<Result<JoinDetails>> {
  if (!/^[a-z0-9]{6}$/.test(id))
    return fail(
      fault("InvalidSpec", "issue bootstrap token", `the id "${id}" is not six lower-case letters or digits`),
    );
  const cluster = await discover(api, join);
  if (!cluster.ok) return cluster;
  const secret = await ensureSecret(api, id, host, expiresAt);
  return secret.ok ? ok({ ...cluster.value, token: `${id}.${fieldOf(secret.value, "token-secret")}` }) : secret;
}

/** A stranger's token with this id is left alone. */
export async function revokeToken(api: KubeApi, id: string): Promise<Result<void>> {
  const operation = `revoke bootstrap token ${id}`;
  const read = await api.request<TokenSecret>({ path: secretPath(id) });
  if (read.kind !== "ok") return isMissing(read) ? ok(undefined) : failed(operation, read);
  if (hostOf(read.body) === undefined) return ok(undefined);
  const body = { preconditions: { uid: read.body.metadata.uid } };
  const deleted = await api.request({ method: "DELETE", path: secretPath(id), body });
  return deleted.kind === "ok" || isMissing(deleted) || isConflict(deleted)
    ? ok(undefined)
    : failed(operation, deleted);
}

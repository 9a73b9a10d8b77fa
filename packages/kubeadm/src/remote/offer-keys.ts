import { createCipheriv, createHmac, randomBytes } from "node:crypto";
import { ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import { type ClusterKeys, keyNames } from "../keys/names.ts";
import { find, send, systemPath } from "./kube.ts";

interface Stored {
  readonly metadata: { readonly uid: string; readonly ownerReferences?: readonly { readonly uid: string }[] };
}

/** kubeadm reads this name alone, so only one host at a time can be given the keys. */
const secretName = "kubeadm-certs";
const roleName = "hostwright:kubeadm-certs";
const rbacPath = "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system";
const operation = "offer the keys to a joining member";

function encrypted(text: string, key: Buffer): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", key, nonce);
  return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
}

/**
 * The object goes when its token does. One that an earlier token owns is deleted and made anew, since the garbage
 * collector may have decided on it already.
 */
async function putForToken(
  api: KubeApi,
  token: { readonly name: string; readonly uid: string },
  [collection, name, fields]: readonly [string, string, object],
): Promise<Result<unknown>> {
  const path = `${collection}/${encodeURIComponent(name)}`;
  const present = await find<Stored>(api, operation, { path });
  if (!present.ok || present.value?.metadata.ownerReferences?.some(({ uid }) => uid === token.uid)) return present;
  if (present.value) {
    const body = { preconditions: { uid: present.value.metadata.uid } };
    const deleted = await find(api, operation, { method: "DELETE", path, body });
    if (!deleted.ok) return deleted;
  }
  const metadata = { name, ownerReferences: [{ apiVersion: "v1", kind: "Secret", ...token }] };
  return send(api, operation, { method: "POST", path: collection, body: { metadata, ...fields } });
}

export async function offerKeys(api: KubeApi, keys: ClusterKeys, tokenId: string): Promise<Result<string>> {
  const name = `bootstrap-token-${tokenId}`;
  const token = await send<Stored>(api, operation, { path: `${systemPath}/secrets/${encodeURIComponent(name)}` });
  if (!token.ok) return token;
  const { uid } = token.value.metadata;
  // It is derived, so that a repeat gives the key that a server may have been sent already.
  const key = createHmac("sha256", keys["ca.key"]).update(`certificate key for ${uid}`).digest();
  const data = Object.fromEntries(keyNames.map((file) => [file, encrypted(keys[file], key)]));
  const rules = [{ apiGroups: [""], resources: ["secrets"], resourceNames: [secretName], verbs: ["get"] }];
  const subjects = [{ kind: "User", name: `system:bootstrap:${tokenId}` }];
  for (const object of [
    [`${systemPath}/secrets`, secretName, { data }],
    [`${rbacPath}/roles`, roleName, { rules }],
    [`${rbacPath}/rolebindings`, roleName, { subjects, roleRef: { kind: "Role", name: roleName } }],
  ] as const) {
    const put = await putForToken(api, { name, uid }, object);
    if (!put.ok) return put;
  }
  return ok(key.toString("hex"));
}

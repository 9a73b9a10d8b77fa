import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Secret } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { readDocuments } from "@hostwright/inventory";
import { type KeyName, keyFiles, keyNames } from "@hostwright/kubeadm";
import { isFields, Manifest } from "../import/manifest.ts";

/** Cluster API keeps each pair in a Secret that is named after the cluster, with one of these endings. */
const clusterApiPairs: Readonly<Record<string, readonly [KeyName, KeyName]>> = {
  "-ca": ["ca.crt", "ca.key"],
  "-proxy": ["front-proxy-ca.crt", "front-proxy-ca.key"],
  "-etcd": ["etcd-ca.crt", "etcd-ca.key"],
  "-sa": ["sa.pub", "sa.key"],
};

async function fromFolder(dir: string): Promise<Secret> {
  const entries = keyNames.map(async (name) => [name, await readFile(join(dir, keyFiles[name]), "utf8")]);
  return Object.fromEntries(await Promise.all(entries));
}

function secretsIn(document: unknown): Manifest[] {
  if (!isFields(document)) return [];
  if (Array.isArray(document.items)) return document.items.flatMap(secretsIn);
  return isFields(document.data) && (document.kind ?? "Secret") === "Secret" ? [new Manifest(document)] : [];
}

function fromClusterApi(documents: readonly unknown[]): Secret {
  const secrets = new Map(
    documents.flatMap(secretsIn).map((secret) => {
      const name = [secret.text("metadata.namespace"), secret.text("metadata.name")].filter(Boolean).join("/");
      return [name, secret.peek("data") as Readonly<Record<string, unknown>>];
    }),
  );
  const endings = Object.keys(clusterApiPairs);
  const clusters = [...secrets.keys()]
    .map((name) => name.replace(/-ca$/, ""))
    .filter((cluster) => endings.every((ending) => secrets.has(cluster + ending)));
  if (clusters.length === 0)
    throw new Error(`it lacks one of the Secrets ${endings.map((it) => `CLUSTER${it}`).join(", ")}`);
  if (clusters.length > 1) throw new Error(`it has the Secrets of ${clusters.join(" and ")}; export those of one`);
  const entries = Object.entries(clusterApiPairs).flatMap(([ending, [certificate, key]]) => {
    const decoded = (field: string): string =>
      Buffer.from(String(secrets.get(clusters[0] + ending)?.[field] ?? ""), "base64").toString();
    return [
      [certificate, decoded("tls.crt")],
      [key, decoded("tls.key")],
    ];
  });
  return Object.fromEntries(entries);
}

/** The keys of a running cluster, not yet checked: from a copy of /etc/kubernetes/pki, or Cluster API's Secrets. */
export async function takenKeys(from: string): Promise<Secret> {
  try {
    if (from !== "-" && (await stat(from)).isDirectory()) return await fromFolder(from);
    return fromClusterApi(await readDocuments(from === "-" ? process.stdin : createReadStream(from)));
  } catch (error) {
    throw new Error(`cannot take the keys from ${from === "-" ? "standard input" : from}: ${messageOf(error)}.`);
  }
}

import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  blockOf,
  bootSecretNames,
  type Fleet,
  type HostCluster,
  type HostSpec,
  providerOf,
  type Secret,
  type Secrets,
  sameData,
  secretEntries,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";

export interface SecretPlace {
  readonly secrets: Secrets;
  create(name: string, secret: Secret): Promise<void>;
}

export function secretsInCluster(api: KubeApi, secrets: Secrets): SecretPlace {
  return {
    secrets,
    async create(name, secret) {
      const data = Object.fromEntries(secretEntries(secret).map(([key, bytes]) => [key, bytes.toString("base64")]));
      const path = `/api/v1/namespaces/${encodeURIComponent(api.namespace)}/secrets`;
      const result = await api.request({ method: "POST", path, body: { metadata: { name }, data } });
      if (result.kind !== "ok") throw new Error(`cannot make ${secrets.locate(name)}: ${result.message}`);
    },
  };
}

export function secretsInFolder(dir: string, secrets: Secrets): SecretPlace {
  return {
    secrets,
    // It gets its name once it is whole, or a second run would take half a secret for a different one.
    async create(name, secret) {
      await mkdir(dir, { recursive: true, mode: 0o700 });
      const draft = await mkdtemp(join(dir, ".new-"));
      try {
        // The folder is often inside a repository, which need not ignore it.
        await writeFile(join(draft, ".gitignore"), "*\n");
        for (const [key, value] of secretEntries(secret))
          await writeFile(join(draft, key), value, { mode: 0o600, flush: true });
        // This fails on a folder that holds anything.
        await rename(draft, join(dir, name));
      } catch (error) {
        await rm(draft, { recursive: true, force: true });
        throw new Error(`cannot make ${secrets.locate(name)}: ${messageOf(error)}`);
      }
    },
  };
}

function namedBy(spec: HostSpec, fleet: Fleet, secrets: Secrets): string[] {
  const provider = providerOf(spec, fleet);
  return [...bootSecretNames(spec, secrets), ...(provider?.secretsOf?.(blockOf(spec, provider)) ?? [])];
}

function namedByCluster({ spec: { secretRef, kubeadm } }: HostCluster): (string | undefined)[] {
  const manifests = kubeadm?.manifests ?? [];
  return [secretRef, kubeadm?.keysSecretRef, ...manifests.map((source) => source.secretRef)].map((it) => it?.name);
}

function secretNames(fleet: Fleet, secrets: Secrets): string[] {
  const names = [
    ...[...fleet.hostProviders.values()].map(({ spec }) => spec.secretRef.name),
    ...[...fleet.clusters.values()].flatMap(namedByCluster),
    ...[...fleet.pools.values()].flatMap(({ spec }) => namedBy(spec.template.spec, fleet, secrets)),
    ...[...fleet.hosts.values()].flatMap(({ spec }) => namedBy(spec, fleet, secrets)),
  ];
  return [...new Set(names.filter((name) => name !== undefined))].sort();
}

/** Says what the new place lacks of the secrets that the objects name, and copies those if asked. It overwrites none. */
export async function tendSecrets(fleet: Fleet, from: Secrets, to: SecretPlace, copy: boolean): Promise<string[]> {
  const lines: string[] = [];
  for (const name of secretNames(fleet, from)) {
    const [old, present] = [from.get(name), to.secrets.get(name)];
    const where = to.secrets.locate(name);
    if (present) {
      if (old && !sameData(old, present))
        lines.push(`${where} differs from ${from.locate(name)}, and is kept as it is.`);
    } else if (old && copy) {
      await to.create(name, old);
      lines.push(`Copied ${from.locate(name)} to ${where}.`);
    } else lines.push(`${where} is missing. Make it${old ? ", or run this again with --copy-secrets" : ""}.`);
  }
  return lines;
}

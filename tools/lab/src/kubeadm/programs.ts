import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bootAssets } from "../boot/build.ts";
import { ensurePrograms } from "../conda.ts";

export const versions = { old: "v1.33.4", new: "v1.34.3" } as const;

const cache = fileURLToPath(new URL("../../../../.cache/programs", import.meta.url));

/** Debian 13's. The 3.4 of Debian 12 and conda-forge lacks the paths that kubeadm's probes ask for. */
function ensureEtcd(): string {
  const folder = join(cache, "etcd-debian-13");
  if (existsSync(folder)) return folder;
  mkdirSync(cache, { recursive: true });
  const work = mkdtempSync(`${folder}-`);
  try {
    execFileSync(join(bootAssets, "unpack"), ["tree", "etcd-server"], { cwd: work, stdio: "inherit" });
    mkdirSync(join(work, "bin"));
    renameSync(join(work, "tree/usr/bin/etcd"), join(work, "bin/etcd"));
    renameSync(join(work, "bin"), folder);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return folder;
}

/** What every machine finds under /usr/local/share, by name. It is fetched once. */
export async function sharedFiles(): Promise<Record<string, string>> {
  const kubernetes = Object.values(versions).map(async (version) => {
    const packages = ["server", "client"].map((part) => `kubernetes-${part}=${version.slice(1)}`);
    return [version, await ensurePrograms("kubeadm", packages)];
  });
  return { etcd: ensureEtcd(), ...Object.fromEntries(await Promise.all(kubernetes)) };
}

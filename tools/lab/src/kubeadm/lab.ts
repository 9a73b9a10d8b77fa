import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bridge, gateways, type Identity, ip, Machine, withPrefix } from "./machine.ts";
import { sharedFiles } from "./programs.ts";

const assets = fileURLToPath(new URL("../../assets/kubeadm", import.meta.url));
export const keptLogs = fileURLToPath(new URL("../../../../.cache/kubeadm-logs", import.meta.url));

export interface KubeadmLab {
  /** A scratch folder. */
  readonly dir: string;
  addMachine(identity: Identity): Machine;
  /** Gives this process another address on the machines' network. */
  addAddress(address: string): Promise<void>;
  /** Ends every machine, and keeps each one's /var/log in this folder under `keptLogs`. */
  stop(folder: string): Promise<void>;
}

/** A network for machines that run real kubeadm. Their disks are in memory. */
export async function startKubeadmLab(): Promise<KubeadmLab> {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
    throw new Error("The kubeadm lab needs a network of its own. Run `pnpm test:kubeadm`.");
  const addAddress = (address: string): Promise<void> => ip("address", "add", withPrefix(address), "dev", bridge);
  await ip("link", "set", "lo", "up");
  // Without an address of its own, a bridge takes that of a port, and changes it as machines come and go.
  await ip("link", "add", bridge, "up", "address", "02:00:00:00:00:01", "type", "bridge");
  for (const gateway of Object.values(gateways)) await addAddress(gateway);

  const dir = mkdtempSync(join(tmpdir(), "hostwright-kubeadm-"));
  execFileSync("mount", ["-t", "tmpfs", "-o", "mode=755", "tmpfs", dir]);
  const shared = join(dir, "shared");
  cpSync(assets, join(shared, "assets"), { recursive: true });
  execFileSync("chmod", ["-R", "a+rX", shared]);
  // The cache may lie in a folder that only root can enter.
  for (const [name, path] of Object.entries(await sharedFiles()))
    execFileSync("mount", ["--bind", "--mkdir", path, join(shared, name)]);

  const machines: Machine[] = [];
  return {
    dir,
    addAddress,
    addMachine(identity) {
      const machine = new Machine(identity, join(dir, `${machines.length + 1}-${identity.name}`), shared);
      machines.push(machine);
      return machine;
    },
    async stop(folder) {
      const logs = join(keptLogs, folder);
      rmSync(logs, { recursive: true, force: true });
      await Promise.all(machines.map((machine) => machine.powerOff()));
      mkdirSync(logs, { recursive: true });
      for (const [index, { name, disk }] of machines.entries()) {
        const log = join(disk, "var/log");
        if (existsSync(log)) cpSync(log, join(logs, `${index + 1}-${name}`), { recursive: true });
      }
      await ip("link", "delete", bridge);
      execFileSync("umount", ["--lazy", dir]);
      rmdirSync(dir);
    },
  };
}

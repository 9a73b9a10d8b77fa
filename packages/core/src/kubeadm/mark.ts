import type { Mark } from "../mark.ts";
import type { Installation } from "./view.ts";

export function encodeInstallation(it: Installation | undefined): Pick<Mark, "cluster" | "kubernetes"> | undefined {
  return it && { cluster: it.cluster, kubernetes: `${it.founder ? "founder." : ""}${it.version}.${it.settings}` };
}

export function decodeInstallation({ cluster, kubernetes = "" }: Partial<Mark> = {}): Installation | undefined {
  const [, founder, version, settings] = /^(founder\.)?(v1\.\d+\.\d+)\.(\w+)$/.exec(kubernetes) ?? [];
  return cluster && version && settings ? { cluster, version, settings, ...(founder && { founder: true }) } : undefined;
}

import type { Hardware, MachineSize } from "../contract/server.ts";
import type { HostPool } from "../resources.ts";
import type { Taint } from "../schema/host.ts";

/** What a pool's next Node will look like. Resources are Kubernetes quantities. */
export interface NodeTemplate {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly capacity: Readonly<Record<string, string>>;
  readonly allocatable: Readonly<Record<string, string>>;
}

const architectures: Readonly<Record<string, string>> = {
  x86: "amd64",
  x86_64: "amd64",
  arm: "arm64",
  aarch64: "arm64",
};

function least(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value): value is number => value !== undefined && value > 0);
  return known.length > 0 ? known.reduce((a, b) => Math.min(a, b)) : undefined;
}

/** A pod has to fit on whichever machine is claimed, and on whichever of its disks the system is. */
export function smallestOf(machines: readonly Hardware[]): MachineSize | undefined {
  if (machines.length === 0) return undefined;
  const diskBytes = least(machines.flatMap(({ disks = [] }) => disks.map(({ sizeBytes }) => sizeBytes)));
  return {
    cpus: least(machines.map(({ cpus }) => cpus)),
    memoryMiB: least(machines.map(({ memoryMiB }) => memoryMiB)),
    diskMiB: diskBytes && Math.floor(diskBytes / 2 ** 20),
    architecture: machines.flatMap(({ architecture }) => architecture ?? []).sort()[0],
  };
}

function resourcesOf({ cpus, memoryMiB, diskMiB }: MachineSize): Record<string, string> {
  return {
    pods: "110",
    ...(cpus && { cpu: `${cpus}` }),
    ...(memoryMiB && { memory: `${Math.floor(memoryMiB)}Mi` }),
    ...(diskMiB && { "ephemeral-storage": `${Math.floor(diskMiB)}Mi` }),
  };
}

/** The kernel and the file system take about a twentieth, and the kubelet keeps 100 MiB and a tenth of the disk free. */
function usable({ cpus, memoryMiB, diskMiB }: MachineSize): MachineSize {
  return { cpus, memoryMiB: memoryMiB && memoryMiB * 0.95 - 100, diskMiB: diskMiB && diskMiB * 0.85 };
}

/** Undefined while the CPUs or the memory are not known, since every pod would then seem not to fit. */
export function nodeTemplateOf({ metadata, spec }: HostPool, machine: MachineSize = {}): NodeTemplate | undefined {
  const given = Object.entries(spec.autoscaling?.resources ?? {}).map(([name, quantity]) => [name, `${quantity}`]);
  const capacity = { ...resourcesOf(machine), ...Object.fromEntries(given) };
  if (!capacity.cpu || !capacity.memory) return undefined;
  const { labels, annotations = {}, taints = [] } = spec.template.spec.node ?? {};
  const { architecture = "amd64" } = machine;
  const name = `${metadata.name}-template`;
  return {
    name,
    labels: {
      "kubernetes.io/os": "linux",
      "kubernetes.io/arch": architectures[architecture] ?? architecture,
      "kubernetes.io/hostname": name,
      ...labels,
    },
    annotations,
    taints,
    capacity,
    allocatable: { ...resourcesOf(usable(machine)), ...Object.fromEntries(given) },
  };
}

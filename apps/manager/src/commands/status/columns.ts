import {
  conditionOf,
  formatDuration,
  isQuarantined,
  type Kind,
  type ObjectResource,
  type Resource,
  recordOf,
  wantedSize,
} from "@hostwright/core";
import { type Paint, printable } from "../../cli/style.ts";
import { mainAddress } from "../../view/addresses.ts";
import { dayOf, healthyMembers, quorumOf, versionOf } from "../../view/control-plane.ts";
import { readinessOf } from "../../view/readiness.ts";
import type { Of } from "./stored.ts";

type Cell = string | number | undefined;

interface Column<R> {
  readonly title: string;
  readonly wide?: boolean;
  cell(resource: R, now: number): Cell;
}

function reasonOf(resource: Resource): Cell {
  const { ready, reason } = readinessOf(resource);
  if (ready !== "True" || reason === "WaitingForWindow" || reason === "Renewing") return reason;
  if (resource.kind === "Host" && isQuarantined(recordOf(resource))) return "Quarantined";
  return conditionOf(resource.status, "Drifted") && "Drifted";
}

function messageOf(resource: Resource): Cell {
  const { ready, reason, message } = readinessOf(resource);
  return (
    (ready === "True" && reason !== "WaitingForWindow" && conditionOf(resource.status, "Drifted")?.message) || message
  );
}

function around<R extends Resource>(own: Column<R>[]): Column<R>[] {
  return [
    { title: "NAME", cell: ({ metadata }) => metadata.name },
    ...own,
    { title: "READY", cell: (resource) => readinessOf(resource).ready },
    {
      title: "SINCE",
      cell(resource, now) {
        const { since } = readinessOf(resource);
        return since && formatDuration(Math.max(0, now - Date.parse(since)));
      },
    },
    { title: "REASON", cell: reasonOf },
    { title: "MESSAGE", wide: true, cell: messageOf },
  ];
}

const objectColumns: Column<ObjectResource>[] = [
  { title: "PROVIDER", cell: ({ spec }) => spec.provider },
  { title: "ID", cell: ({ status }) => status?.id },
];

function healthOf({ status }: ObjectResource): string | undefined {
  const { targets } = status ?? {};
  return targets && `${targets.filter(({ health }) => health === "healthy").length}/${targets.length}`;
}

const columns: { readonly [K in Kind]: Column<Of<K>>[] } = {
  Host: around([
    { title: "PROVIDER", cell: ({ spec }) => spec.provider },
    { title: "POOL", cell: ({ status }) => status?.pool },
    { title: "SERVER", wide: true, cell: ({ status }) => status?.serverId },
    { title: "LOCATION", wide: true, cell: ({ status }) => status?.location },
    { title: "POWER", wide: true, cell: ({ status }) => status?.power },
    {
      title: "FIRMWARE",
      wide: true,
      cell: ({ status }) => status?.firmware?.map((it) => `${it.component}=${it.version}`).join(","),
    },
    { title: "ADDRESS", cell: ({ status }) => mainAddress(status) },
    { title: "PHASE", cell: ({ status }) => status?.phase ?? "Pending" },
  ]),
  HostPool: around([
    { title: "PROVIDER", cell: ({ spec }) => spec.template.spec.provider },
    { title: "WANTED", cell: wantedSize },
    { title: "MEMBERS", cell: ({ status }) => status?.replicas },
    { title: "SERVING", cell: ({ status }) => status?.readyReplicas },
    { title: "UP-TO-DATE", cell: ({ status }) => status?.updatedReplicas },
  ]),
  HostProvider: around([
    { title: "TYPE", cell: ({ spec }) => spec.type },
    { title: "FLEET", cell: ({ spec }) => spec.fleet },
    { title: "MODE", cell: ({ spec }) => spec.mode },
    { title: "ORPHANS", cell: ({ status }) => status?.orphanCount },
  ]),
  HostCluster: around<Of<"HostCluster">>([
    {
      title: "ENDPOINT",
      wide: true,
      cell: ({ spec, status }) => status?.controlPlane?.endpoint ?? spec.endpoint?.address,
    },
    { title: "VERSION", cell: versionOf },
    {
      title: "WORKERS",
      wide: true,
      cell: ({ status }) => status?.controlPlane?.workerVersions?.join(",") || undefined,
    },
    { title: "MEMBERS", cell: ({ status }) => healthyMembers(status?.controlPlane) },
    { title: "QUORUM", cell: ({ status }) => quorumOf(status?.controlPlane) },
    { title: "CERTIFICATES-END", cell: ({ status }) => dayOf(status?.controlPlane?.certificatesExpireAt) },
    { title: "OUT-OF-SERVICE", cell: ({ status }) => status?.unavailable?.length ?? 0 },
  ]),
  HostAddressPool: around<Of<"HostAddressPool">>([
    { title: "RANGES", cell: ({ spec }) => spec.ranges.join(",") },
    { title: "ALLOCATED", cell: ({ status }) => status?.allocated },
  ]),
  HostNetwork: around<Of<"HostNetwork">>([...objectColumns, { title: "CIDR", cell: ({ spec }) => spec.cidr }]),
  HostFirewall: around<Of<"HostFirewall">>([
    ...objectColumns,
    { title: "RULES", cell: ({ spec }) => spec.rules.length },
  ]),
  HostPlacementGroup: around<Of<"HostPlacementGroup">>(objectColumns),
  HostLoadBalancer: around<Of<"HostLoadBalancer">>([
    ...objectColumns,
    { title: "ADDRESS", cell: ({ status }) => mainAddress(status) },
    { title: "HEALTHY", cell: healthOf },
  ]),
};

/** One kind's table. Columns only ever widen, so that the rows of a watch stay under the heading. */
export class Table {
  readonly #columns: Column<Resource>[];
  readonly #widths: number[];
  readonly #paint: Paint;

  constructor(kind: Kind, wide: boolean, paint: Paint) {
    this.#columns = (columns[kind] as Column<Resource>[]).filter((column) => wide || !column.wide);
    this.#widths = this.#columns.map(({ title }) => title.length);
    this.#paint = paint;
  }

  cells(resource: Resource, now: number): string[] {
    return this.#columns.map((column, index) => {
      const text = printable(String(column.cell(resource, now) ?? "-"));
      this.#widths[index] = Math.max(this.#widths[index] ?? 0, text.length);
      return text;
    });
  }

  heading(): string {
    return this.#paint("dim", this.#line(this.#columns.map(({ title }) => title)));
  }

  rows(resources: readonly Resource[], now: number): string[] {
    const rows = resources.map((resource) => ({ resource, cells: this.cells(resource, now) }));
    return rows.map(({ resource, cells }) =>
      conditionOf(resource.status, "Stalled") ? this.#paint("yellow", this.#line(cells)) : this.#line(cells),
    );
  }

  #line(cells: readonly string[]): string {
    return cells
      .map((cell, index) => (index < cells.length - 1 ? cell.padEnd(this.#widths[index] ?? 0) : cell))
      .join("  ");
  }
}

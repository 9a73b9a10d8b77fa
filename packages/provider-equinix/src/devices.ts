import type { Address, Server, ServerState, ServerTask } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import type { EquinixSpec } from "./schema.ts";
import { markIn, type Tags, withoutMark } from "./tags.ts";

export interface EquinixDetails {
  readonly projectId?: string;
  readonly plan?: string;
  readonly operatingSystem?: string;
  readonly reservation?: string;
  readonly alwaysPxe: boolean;
  readonly billingCycle?: string;
  readonly description: string;
  /** All but the mark. */
  readonly tags: Tags;
}

export interface EquinixShape {
  readonly spec: EquinixSpec;
  readonly settings: object;
  readonly details: EquinixDetails;
  readonly memory: never;
  readonly step: never;
}

export type Device = Server<EquinixDetails>;
export type DeviceTask = ServerTask<EquinixShape>;

/** A related object may arrive whole, or as just its link. */
interface Related {
  readonly id?: string;
  readonly href?: string;
}

/** The part that is read. The whole also holds the user data and a root password, so it is never kept. */
export interface DeviceBody {
  readonly id: string;
  readonly hostname: string;
  readonly state: string;
  readonly tags: Tags;
  readonly locked?: boolean;
  readonly always_pxe?: boolean;
  readonly billing_cycle?: string;
  readonly description?: string | null;
  readonly termination_time?: string | null;
  readonly project?: Related;
  readonly hardware_reservation?: Related | null;
  readonly plan?: { readonly slug?: string };
  readonly metro?: { readonly code?: string };
  readonly operating_system?: { readonly slug?: string };
  readonly ip_addresses?: readonly {
    readonly address?: string;
    readonly public?: boolean;
    readonly management?: boolean;
  }[];
}

const states = new Map<string, readonly [ServerState, Server["power"]]>([
  ["queued", ["building", "unknown"]],
  ["provisioning", ["building", "unknown"]],
  ["active", ["settled", "on"]],
  ["inactive", ["settled", "off"]],
  ["powering_on", ["busy", "unknown"]],
  ["powering_off", ["busy", "unknown"]],
  ["reinstalling", ["busy", "unknown"]],
  ["failed", ["failed", "unknown"]],
  ["deprovisioning", ["deleting", "unknown"]],
  ["deleted", ["deleting", "unknown"]],
]);

function idOf(related: Related | null | undefined): string | undefined {
  return related?.id ?? related?.href?.split("/").at(-1);
}

/** Elastic addresses are left out: they move between devices. */
function addressesOf(body: DeviceBody): Address[] {
  return (body.ip_addresses ?? []).flatMap(({ address, public: external, management }): Address[] =>
    address && management !== false ? [{ type: external ? "ExternalIP" : "InternalIP", address }] : [],
  );
}

/** Throws on a body that is not a device's. */
export function toDevice(body: DeviceBody): Device {
  if ([body.id, body.hostname, body.state].some((value) => typeof value !== "string"))
    throw new TypeError("not a device");
  const [state, power] = states.get(body.state) ?? ["busy", "unknown"];
  const mark = markIn(body.tags);
  return {
    id: body.id,
    name: body.hostname,
    ...(mark && { mark }),
    state,
    status: body.state,
    power,
    ...(state === "failed" && {
      fault: fault("OperationFailed", "provision device", "Equinix reports the device as failed; its events tell why"),
    }),
    addresses: addressesOf(body),
    providerID: `equinixmetal://${body.id}`,
    location: body.metro?.code,
    ...(body.locked && { protection: "the device is locked" }),
    ...(body.state === "queued" && { neverBooted: true }),
    ...(body.termination_time && { notice: `Equinix deletes this device at ${body.termination_time}` }),
    details: {
      projectId: idOf(body.project),
      plan: body.plan?.slug,
      operatingSystem: body.operating_system?.slug,
      reservation: idOf(body.hardware_reservation),
      alwaysPxe: body.always_pxe ?? false,
      billingCycle: body.billing_cycle,
      description: body.description ?? "",
      tags: withoutMark(body.tags),
    },
  };
}

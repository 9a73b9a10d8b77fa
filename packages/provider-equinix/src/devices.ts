import type { Address, Server, ServerState, ServerTask } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { checked, maybe, orStranger } from "@hostwright/provider-kit";
import * as Type from "typebox";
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
const Related = maybe(Type.Object({ id: maybe(Type.String()), href: maybe(Type.String()) }));

const Slugged = maybe(Type.Object({ slug: maybe(Type.String()) }));

/** Enough to tell whose a device is. */
const Identity = Type.Object({ id: Type.String(), hostname: Type.String(), tags: Type.Array(Type.String()) });

/** The part that is read. The whole also holds the user data and a root password, so it is never kept. */
const DeviceBody = Type.Object({
  ...Identity.properties,
  state: Type.String(),
  locked: Type.Boolean(),
  always_pxe: maybe(Type.Boolean()),
  billing_cycle: maybe(Type.String()),
  description: maybe(Type.String()),
  termination_time: maybe(Type.String()),
  project: Related,
  hardware_reservation: Related,
  plan: Slugged,
  metro: maybe(Type.Object({ code: maybe(Type.String()) })),
  operating_system: Slugged,
  ip_addresses: maybe(
    Type.Array(
      Type.Object({ address: maybe(Type.String()), public: Type.Boolean(), management: maybe(Type.Boolean()) }),
    ),
  ),
});
type DeviceBody = Type.Static<typeof DeviceBody>;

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

function idOf(related: DeviceBody["project"]): string | undefined {
  return related?.id ?? related?.href?.split("/").at(-1);
}

/** Elastic addresses are left out: they move between devices. */
function addressesOf(body: DeviceBody): Address[] {
  return (body.ip_addresses ?? []).flatMap(({ address, public: external, management }): Address[] =>
    address && management !== false ? [{ type: external ? "ExternalIP" : "InternalIP", address }] : [],
  );
}

export function toDevice(value: unknown, place?: string): Device {
  const body = checked(DeviceBody, value, place);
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
    location: body.metro?.code ?? undefined,
    ...(body.locked && { protection: "the device is locked" }),
    ...(body.state === "queued" && { neverBooted: true }),
    ...(body.termination_time && { notice: `Equinix deletes this device at ${body.termination_time}` }),
    details: {
      projectId: idOf(body.project),
      plan: body.plan?.slug ?? undefined,
      operatingSystem: body.operating_system?.slug ?? undefined,
      reservation: idOf(body.hardware_reservation),
      alwaysPxe: body.always_pxe ?? false,
      billingCycle: body.billing_cycle ?? undefined,
      description: body.description ?? "",
      tags: withoutMark(body.tags),
    },
  };
}

export const listedDevice = orStranger(toDevice, (value, place) => {
  const { id, hostname, tags } = checked(Identity, value, place);
  return { id, name: hostname, mark: markIn(tags) };
});

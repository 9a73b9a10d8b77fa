import { decodeMark } from "@hostwright/core";
import { checked, mapOf, maybe, orStranger, UnreadableReply } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Named } from "./client.ts";
import { Metadata, prefix } from "./metadata.ts";

/** Enough to tell whose a server is. */
const Identity = Type.Object({ ...Named.properties, metadata: Metadata });

/** An older cloud's policy can hide each field whose name has a prefix. */
const NovaServer = Type.Object({
  ...Identity.properties,
  status: Type.String(),
  updated: Type.Optional(Type.String()),
  tenant_id: Type.String(),
  /** Empty once the flavor's record is lost. */
  flavor: Type.Object({
    original_name: Type.Optional(Type.String()),
    vcpus: Type.Optional(Type.Integer()),
    ram: Type.Optional(Type.Integer()),
  }),
  /** Empty text for a server that boots from a volume. */
  image: Type.Union([Type.Object({ id: Type.Optional(Type.String()) }), Type.Literal("")]),
  addresses: mapOf(Type.Array(Type.Object({ addr: Type.String(), "OS-EXT-IPS:type": maybe(Type.String()) }))),
  security_groups: Type.Optional(Type.Array(Type.Object({ name: Type.String() }))),
  key_name: maybe(Type.String()),
  locked: Type.Boolean(),
  fault: Type.Optional(Type.Object({ message: maybe(Type.String()) })),
  "OS-EXT-AZ:availability_zone": maybe(Type.String()),
  "OS-EXT-STS:task_state": maybe(Type.String()),
  "OS-SRV-USG:launched_at": maybe(Type.String()),
});
export type NovaServer = Type.Static<typeof NovaServer>;

const Outline = Type.Object({
  id: Type.String(),
  status: Type.Optional(Type.Unknown()),
  name: Type.Optional(Type.Unknown()),
  locked: Type.Optional(Type.Unknown()),
});

/** Two causes of a thin record have an explanation that helps more than the field's name. */
function refuseThin(value: unknown, place: string): void {
  const { id, status, name, locked } = checked(Outline, value, place);
  if (status === "UNKNOWN" && name === undefined) {
    throw new UnreadableReply(
      `${place}.name is missing, as it is when Nova cannot reach the cell that holds server ${id}`,
    );
  }
  if (locked === undefined) {
    const cause = "Nova ignores the microversion; a proxy may drop the OpenStack-API-Version header";
    throw new UnreadableReply(`${place}.locked is missing, as it is when ${cause}`);
  }
}

export function novaServer(value: unknown, place: string): NovaServer {
  refuseThin(value, place);
  return checked(NovaServer, value, place);
}

export const listedServer = orStranger(novaServer, (value, place) => {
  const { id, name, metadata } = checked(Identity, value, place);
  return { id, name, mark: decodeMark(metadata, prefix) };
});

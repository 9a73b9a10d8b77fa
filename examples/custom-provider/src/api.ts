import { decodeMark, type Server, type ServerState, type Shape } from "@hostwright/core";
import { type FaultClass, fault } from "@hostwright/errors";
import { type Call, checked, mapOf, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";
import * as Type from "typebox";

export interface AcmeSpec {
  readonly size: string;
  readonly image: string;
  readonly region: string;
  readonly backups?: boolean;
}

export interface AcmeShape extends Shape {
  readonly spec: AcmeSpec;
  readonly details: Required<AcmeSpec>;
}

/** Only the fields that are read. The status is any text, so that Acme may add one. */
const AcmeMachine = Type.Object({
  id: Type.String(),
  name: Type.String(),
  status: Type.String(),
  ip: Type.String(),
  tags: mapOf(Type.String()),
  size: Type.String(),
  image: Type.String(),
  region: Type.String(),
  backups: Type.Boolean(),
});
export type AcmeMachine = Type.Static<typeof AcmeMachine>;

/** Acme leaves `next` out of the last page. */
export const AcmePage = Type.Object({ project: Type.String(), next: Type.Optional(Type.String()) });

export const tagPrefix = "hostwright-";

const states = new Map<string, [ServerState, Server["power"]]>([
  ["starting", ["building", "unknown"]],
  ["running", ["settled", "on"]],
  ["stopped", ["settled", "off"]],
  ["broken", ["failed", "unknown"]],
]);

/** It throws on anything that is not a machine, and `http.send` makes a fault of that. */
export function toServer(json: unknown, place?: string): Server<AcmeShape["details"]> {
  const { id, name, status, ip, tags, size, image, region, backups } = checked(AcmeMachine, json, place);
  const [state, power] = states.get(status) ?? ["busy", "unknown"];
  return {
    id,
    name,
    mark: decodeMark(tags, tagPrefix),
    state,
    status,
    power,
    ...(state === "failed" && { fault: fault("OperationFailed", "start machine", "Acme says that it is broken") }),
    addresses: [{ type: "ExternalIP", address: ip }],
    providerID: `acme://${id}`,
    location: region,
    details: { size, image, region, backups },
  };
}

const classes = new Map<string, FaultClass>([
  ["unauthorized", "Credentials"],
  ["slow_down", "RateLimited"],
  ["sold_out", "Capacity"],
  ["invalid", "InvalidSpec"],
  ["busy", "Transient"],
  ["no_such_machine", "Transient"],
]);

export function classify(call: Call, { json }: Reply): Verdict | undefined {
  const { code, message } = (json as { error?: { code?: unknown; message?: unknown } } | undefined)?.error ?? {};
  if (typeof code !== "string" || typeof message !== "string") return undefined;
  return { class: classes.get(code) ?? serverFaultClass(call), code, message };
}

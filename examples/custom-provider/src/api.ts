import { decodeMark, type Server, type ServerState, type Shape } from "@hostwright/core";
import { type FaultClass, fault } from "@hostwright/errors";
import { type Call, type Reply, serverFaultClass, type Verdict } from "@hostwright/provider-kit";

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

export interface AcmeMachine extends Required<AcmeSpec> {
  readonly id: string;
  readonly name: string;
  readonly status: string;
  readonly ip: string;
  readonly tags: Readonly<Record<string, string>>;
}

export const tagPrefix = "hostwright-";

const states = new Map<string, [ServerState, Server["power"]]>([
  ["starting", ["building", "unknown"]],
  ["running", ["settled", "on"]],
  ["stopped", ["settled", "off"]],
  ["broken", ["failed", "unknown"]],
]);

/** It throws on anything that is not a machine, which `http.send` takes for a stranger's reply. */
export function toServer(machine: AcmeMachine): Server<AcmeShape["details"]> {
  const { id, name, status, ip, tags, size, image, region, backups } = machine;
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

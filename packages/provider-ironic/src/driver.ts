import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { Api } from "./api.ts";
import { isSoftware } from "./configuration.ts";
import type { IronicTask } from "./context.ts";
import { agentInspectors, interfaceOf, lacksAgent } from "./interfaces.ts";
import type { IronicSpec } from "./schema.ts";

/** Checks that Ironic has the Host's driver and interfaces, which a running node is given only after its wipe. */
export async function verifyDriver(api: Api, spec: IronicSpec): Promise<Result<void>> {
  const driver = await api.readDriver(spec.driver);
  if (!driver.ok) return driver;
  const wanted = { ...(isSoftware(spec.raid) && { raid: "agent" }), ...spec.interfaces };
  for (const [kind, name] of Object.entries(wanted)) {
    const enabled = driver.value(kind);
    if (!enabled || enabled.includes(name)) continue;
    const message = `Ironic has no ${kind} interface ${name} for ${spec.driver}, only ${enabled.join(", ")}`;
    return fail(fault("InvalidSpec", "check driver", message));
  }
  return ok(undefined);
}

/** The inspect interface that the node must be given for the agent to list its disks. Undefined leaves its own. */
export async function chooseInspector(
  api: Api,
  { host: { spec }, server }: IronicTask,
  needsAgent: boolean,
): Promise<Result<string | undefined>> {
  const without = (why: string): Result<undefined> => {
    const message = `only the agent can list the disks for rootDevice and wipe, and ${why}`;
    return needsAgent ? fail(fault("InvalidSpec", "inspect node", message)) : ok(undefined);
  };
  const readable = await api.speaks("inventory");
  if (!readable.ok) return readable;
  if (!readable.value) return without("this Ironic is too old to show its list: API 1.81 is needed");
  if (!lacksAgent(interfaceOf(spec, server.details, "inspect"))) return ok(undefined);
  if (spec.interfaces?.inspect) return without(`interfaces.inspect says ${spec.interfaces.inspect}`);
  const driver = await api.readDriver(spec.driver);
  if (!driver.ok) return driver;
  const enabled = driver.value("inspect") ?? agentInspectors;
  const inspector = agentInspectors.find((name) => enabled.includes(name));
  return inspector ? ok(inspector) : without("Ironic's enabled_inspect_interfaces has neither agent nor inspector");
}

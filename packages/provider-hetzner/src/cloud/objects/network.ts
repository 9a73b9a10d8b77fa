import type { CloudObject, ObjectProvider, ObjectSession } from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { fitting, maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Account } from "../account.ts";
import { subnetFields } from "../catalog-entries.ts";
import { Id } from "../client.ts";
import { Calls, commonOf, protectedFields, serverUser } from "./calls.ts";
import { type NetworkDetails, type NetworkShape, networkSteps, type Subnet, wantedSubnets } from "./network-diff.ts";
import { type NetworkBlock, networkProblems, networkSchema, spanOf } from "./network-schema.ts";
import { changesIn, nextStep } from "./steps.ts";

export const NetworkBody = Type.Object({
  ...protectedFields,
  ip_range: Type.String(),
  subnets: Type.Array(Type.Object({ ...subnetFields, vswitch_id: maybe(Id) })),
  servers: Type.Array(Id),
  load_balancers: maybe(Type.Array(Id)),
  expose_routes_to_vswitch: Type.Boolean(),
});
type NetworkBody = Type.Static<typeof NetworkBody>;

/** Routes are left out: the cloud controller and others keep theirs in the same network. */
export function toNetwork(body: NetworkBody): CloudObject<NetworkDetails> {
  // A range that cannot be read has to fail here, and not later in a comparison.
  for (const { ip_range } of [body, ...body.subnets]) spanOf(ip_range);
  const balancers = (body.load_balancers ?? []).map((id) => ({ what: `load balancer ${id}` }));
  // `server` is the old name of `cloud`.
  const subnets = body.subnets.map(
    ({ type, ip_range, network_zone, vswitch_id }): Subnet =>
      type === "vswitch"
        ? { type, ip_range, network_zone, vswitch_id: vswitch_id ?? 0 }
        : { type: "cloud", ip_range, network_zone },
  );
  return {
    ...commonOf(body),
    usedBy: [...body.servers.map(serverUser), ...balancers],
    details: { cidr: body.ip_range, subnets, exposesRoutes: body.expose_routes_to_vswitch },
  };
}

function blockOf({ subnets, exposesRoutes }: NetworkDetails): NetworkBlock {
  const ranges = subnets.filter(({ type }) => type === "cloud").map(({ ip_range }) => ip_range);
  const vSwitch = subnets.find(({ type }) => type === "vswitch");
  return {
    ...(subnets[0] && { zone: subnets[0].network_zone }),
    ...(ranges.length > 0 && { subnets: ranges }),
    ...(vSwitch?.vswitch_id && {
      vSwitch: { id: vSwitch.vswitch_id, cidr: vSwitch.ip_range, ...(exposesRoutes && { exposeRoutes: true }) },
    }),
  };
}

export const network: ObjectProvider<NetworkShape> = {
  schema: networkSchema,
  check: (spec, block) => [...networkProblems(spec, block)],
  diff: (subject, object) => changesIn(networkSteps(subject, object)),
};

export function networkSession(account: Account): ObjectSession<NetworkShape> {
  const calls = new Calls(account, "networks", fitting(NetworkBody), toNetwork);
  return {
    ...calls.common,
    create(task) {
      const { spec, block } = task.subject;
      const expose_routes_to_vswitch = block.vSwitch?.exposeRoutes;
      return calls.create(task, {
        ip_range: spec.cidr,
        subnets: wantedSubnets(task.subject),
        expose_routes_to_vswitch,
      });
    },
    async update({ subject, object }) {
      const step = nextStep(networkSteps(subject, object));
      if (!step) return { kind: "accepted" };
      if (step.verb === "update") return calls.put(object, { ...step.json });
      return calls.act(object, `change network's ${step.field}`, step.verb, step.json);
    },
    describe: async ({ details }) => ok({ spec: { cidr: details.cidr }, block: blockOf(details) }),
  };
}

import {
  type Edit,
  type ExistingObjectTask,
  type ObjectOutcome,
  type ObjectProvider,
  type ObjectSession,
  type SeenTarget,
  second,
  type Target,
  wallNow,
} from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { failed, fitting } from "@hostwright/provider-kit";
import type { Account } from "../account.ts";
import type { Resolved } from "../catalog.ts";
import { usesOf } from "../inventory.ts";
import { claimedId, claims, without } from "../labels.ts";
import { BalancerBody, type BalancerDetails, type BalancerShape, toBalancer } from "./balancer-body.ts";
import { balancerSteps, knownNetwork } from "./balancer-diff.ts";
import { type BalancerBlock, balancerProblems, balancerSchema, standardType } from "./balancer-schema.ts";
import { Calls } from "./calls.ts";
import { NetworkBody, toNetwork } from "./network.ts";
import { portOf, wantedService } from "./services.ts";
import { changesIn, nextStep } from "./steps.ts";
import { nextTargetMove, targetBody } from "./targets.ts";

type Task = ExistingObjectTask<BalancerShape>;
type Session = ObjectSession<BalancerShape>;

interface Context {
  readonly account: Account;
  readonly calls: Calls<BalancerBody, BalancerDetails>;
}

export const balancer: ObjectProvider<BalancerShape> = {
  schema: balancerSchema,
  fixed: ["location", "network", "privateIP"],
  check: (spec, block) => [...balancerProblems(spec, block)],
  uses: ({ network }) => usesOf("networks", network, ["network"]),
  diff: (subject, object) => changesIn(balancerSteps(subject, object)),
};

function namedNetworks({ catalog }: Account, { block, ids }: Task["subject"]): Promise<Result<Resolved[]>> {
  return catalog.boundTo(ids).resolve("networks", block.network === undefined ? [] : [block.network]);
}

async function create({ account, calls }: Context, task: Parameters<Session["create"]>[0]): Promise<ObjectOutcome> {
  const { spec, block } = task.subject;
  const networks = await namedNetworks(account, task.subject);
  if (!networks.ok) return failed(networks.fault);
  // A create cannot choose the private address. Then `update` joins the network, before there is any target.
  const network = block.privateIP === undefined ? networks.value[0]?.id : undefined;
  const fields = {
    load_balancer_type: block.type ?? standardType,
    location: block.location,
    algorithm: { type: block.algorithm ?? "round_robin" },
    network,
    public_interface: network === undefined || block.public !== false,
    services: spec.ports.map((port) => wantedService(port)),
  };
  return calls.create(task, fields, claims("networks", networks.value));
}

/** Notes which network the name means, and then joins it. */
async function join({ account, calls }: Context, task: Task): Promise<ObjectOutcome> {
  const { subject, object } = task;
  const networks = await namedNetworks(account, subject);
  if (!networks.ok) return failed(networks.fault);
  const [network] = networks.value;
  if (network && network.id === knownNetwork(subject, object, network.reference)) {
    return calls.act(object, "join network", "attach_to_network", { network: network.id, ip: subject.block.privateIP });
  }
  const isClaim = (key: string): boolean => claimedId("networks", key) !== undefined;
  return calls.relabel(task, (labels) => ({ ...without(labels, isClaim), ...claims("networks", networks.value) }));
}

function removeTarget({ calls }: Context, { object }: Task, target: SeenTarget): Promise<ObjectOutcome> {
  return calls.act(object, "remove target", "remove_target", targetBody(target));
}

async function addTarget(context: Context, task: Task, wanted: readonly Target[]): Promise<ObjectOutcome> {
  const { subject, object } = task;
  const { attachment } = object.details;
  const networks = new Calls(context.account, "networks", fitting(NetworkBody), toNetwork);
  const network = attachment ? await networks.read(String(attachment.network)) : ok(undefined);
  if (!network.ok) return failed(network.fault);
  const move = nextTargetMove(wanted, object, network.value, subject.adopted);
  if (!move) return { kind: "accepted" };
  if (move.kind === "wait") return { kind: "waiting", message: move.message, retryMs: 30 * second };
  if (move.kind === "remove") return removeTarget(context, task, move.target);
  const outcome = await context.calls.act(object, "add target", "add_target", move.json);
  return outcome.kind === "failed" && outcome.fault.code === "target_already_defined" ? { kind: "accepted" } : outcome;
}

/** A limit on a load balancer's ports or targets is its type's, and not the project's. */
function withTypeAdvice(outcome: ObjectOutcome, { type }: BalancerDetails): ObjectOutcome {
  if (outcome.kind !== "failed") return outcome;
  const { code, message } = outcome.fault;
  const advised = (advice: string): ObjectOutcome => failed({ ...outcome.fault, message: `${message}; ${advice}` });
  if (code === "resource_limit_exceeded") return advised(`set hetznerCloud.type to a larger one than ${type.name}`);
  return code === "invalid_load_balancer_type"
    ? advised(`set hetznerCloud.type to a larger one, such as ${type.name}, or give it fewer ports and targets`)
    : outcome;
}

async function update(context: Context, task: Task, edits: readonly Edit[]): Promise<ObjectOutcome> {
  const { calls } = context;
  const { subject, object } = task;
  const [first] = edits;
  if (first?.kind === "removeTarget" || first?.kind === "closePort") {
    const outcome = await (first.kind === "removeTarget"
      ? removeTarget(context, task, first.target)
      : calls.act(object, "remove port", "delete_service", { listen_port: first.port }));
    if (outcome.kind !== "failed" || outcome.fault.class !== "InvalidSpec") return outcome;
    // Hetzner has no code of its own for what is gone already, as a target is once its server is deleted.
    const now = await calls.read(object.id);
    return now.ok && isDone(first, now.value) ? { kind: "accepted" } : outcome;
  }
  const step = first?.kind === "change" ? nextStep(balancerSteps(subject, object)) : undefined;
  if (step?.field === "network") return join(context, task);
  if (step) return calls.act(object, `change load balancer's ${step.field}`, step.verb, step.json);
  return addTarget(
    context,
    task,
    edits.flatMap((edit) => (edit.kind === "addTarget" ? edit.target : [])),
  );
}

function isDone(edit: Edit, now: Task["object"] | undefined): boolean {
  if (edit.kind === "closePort") return !now?.ports?.includes(edit.port);
  if (edit.kind !== "removeTarget") return false;
  return !now?.targets?.some(
    ({ serverId, address }) => serverId === edit.target.serverId && address === edit.target.address,
  );
}

async function describe(
  { catalog }: Account,
  details: BalancerDetails,
): Promise<Result<{ spec: object; block: BalancerBlock }>> {
  const networks = await catalog.resolve("networks", details.attachment ? [details.attachment.network] : []);
  if (!networks.ok) return networks;
  const block = {
    type: details.type.name,
    location: details.location.name,
    ...(networks.value[0] && { network: networks.value[0].name }),
    ...(!details.public && { public: false }),
    ...(details.algorithm === "least_connections" && { algorithm: "least_connections" as const }),
  };
  return ok({ spec: { ports: details.services.map(portOf) }, block });
}

export function balancerSession(account: Account): Session {
  const calls = new Calls(account, "load_balancers", fitting(BalancerBody), (body) =>
    toBalancer(body, wallNow(account.clock)),
  );
  return {
    ...calls.common,
    create: (task) => create({ account, calls }, task),
    update: async (task, edits) => withTypeAdvice(await update({ account, calls }, task, edits), task.object.details),
    describe: ({ details }) => describe(account, details),
  };
}

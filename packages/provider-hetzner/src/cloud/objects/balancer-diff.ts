import type { ObjectSubject } from "@hostwright/core";
import { boundId } from "../inventory.ts";
import { claimedId, claimValue } from "../labels.ts";
import { idIn, isReferenceTo, type Reference } from "../schema.ts";
import type { Balancer, BalancerShape } from "./balancer-body.ts";
import { standardType } from "./balancer-schema.ts";
import { describeService, wantedService } from "./services.ts";
import type { Step } from "./steps.ts";

type Subject = ObjectSubject<BalancerShape>;

/** The id of a network, if the inventory or a label of ours tells it. */
export function knownNetwork(
  { ids }: Subject,
  { details: { labels } }: Balancer,
  network: Reference,
): number | undefined {
  const claimed = Object.keys(labels).flatMap(
    (key) => (labels[key] === claimValue(network) && claimedId("networks", key)) || [],
  );
  return boundId(ids, "networks", network) ?? idIn(network) ?? claimed[0];
}

/** Leaving a network gives up the address in it, so a load balancer only ever joins one. */
function* networkSteps(subject: Subject, balancer: Balancer): Iterable<Step> {
  const { network: to, privateIP } = subject.block;
  const { attachment } = balancer.details;
  const change = { field: "network", from: attachment?.network, to, verb: "attach_to_network" };
  if (!attachment) {
    if (to !== undefined) yield { ...change, effect: "inPlace" };
    return;
  }
  if (to === undefined) {
    if (!subject.adopted) yield { ...change, effect: "drift" };
    return;
  }
  const id = knownNetwork(subject, balancer, to);
  // A name has to be looked up first, and that is noted on the load balancer once it is ours.
  if (id === undefined && balancer.mark) yield { ...change, effect: "inPlace" };
  else if (id !== undefined && id !== attachment.network) yield { ...change, effect: "drift" };
  else if (privateIP !== undefined && privateIP !== attachment.ip) {
    yield { ...change, field: "privateIP", from: attachment.ip, to: privateIP, effect: "drift" };
  }
}

function* serviceSteps({ spec, adopted }: Subject, { details }: Balancer): Iterable<Step> {
  for (const written of spec.ports) {
    const present = details.services.find(({ listen_port }) => listen_port === written.port);
    const json = wantedService(written, present, adopted);
    const [from, to] = [present && describeService(present), describeService(json)];
    if (from !== to)
      yield { field: "ports", from, to, effect: "inPlace", verb: present ? "update_service" : "add_service", json };
  }
}

/** In the order in which Hetzner accepts them: the type limits the ports, and only a network can replace the internet. */
export function* balancerSteps(subject: Subject, balancer: Balancer): Iterable<Step> {
  const { details, targets = [], usedBy } = balancer;
  const unsaid = subject.adopted
    ? { type: details.type.name, algorithm: details.algorithm, public: details.public }
    : { type: standardType, algorithm: "round_robin", public: true };
  const { type, algorithm, public: isPublic, location } = { ...unsaid, ...subject.block };
  if (location !== undefined && !isReferenceTo(location, details.location)) {
    yield { field: "location", from: details.location.name, to: location, effect: "drift", verb: "" };
  }
  if (!isReferenceTo(type, details.type)) {
    const json = { load_balancer_type: type };
    yield { field: "type", from: details.type.name, to: type, effect: "inPlace", verb: "change_type", json };
  }
  yield* networkSteps(subject, balancer);
  if (isPublic !== details.public) {
    // Clients may depend on its public address, also while its targets are away. One with a privateIP is born public.
    const { pools = [], hosts = [] } = subject.block.privateIP === undefined ? (subject.spec.targets ?? {}) : {};
    const effect = isPublic || [targets, usedBy, pools, hosts].flat().length === 0 ? "inPlace" : "drift";
    yield {
      field: "public",
      from: details.public,
      to: isPublic,
      effect,
      verb: `${isPublic ? "en" : "dis"}able_public_interface`,
    };
  }
  if (algorithm !== details.algorithm) {
    const json = { type: algorithm };
    yield {
      field: "algorithm",
      from: details.algorithm,
      to: algorithm,
      effect: "inPlace",
      verb: "change_algorithm",
      json,
    };
  }
  yield* serviceSteps(subject, balancer);
}

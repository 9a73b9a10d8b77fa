import { type Change, type Machine, type Subject, sameData } from "@hostwright/core";
import { isUuid } from "./catalog.ts";
import { claimOf } from "./metadata.ts";
import { isLoadBalancersGroup } from "./ports.ts";
import { withIds } from "./references.ts";
import type { OpenStackSpec } from "./schema.ts";
import type { OpenStackDetails, OpenStackServer, OpenStackShape } from "./servers.ts";

type Group = OpenStackDetails["securityGroups"][number];

function floatingAddresses({ addresses }: OpenStackServer): string[] {
  return addresses.filter(({ type }) => type === "ExternalIP").map(({ address }) => address);
}

function metadataChange({ metadata = {} }: OpenStackSpec, { details, mark }: OpenStackServer): Change | undefined {
  const claims = Object.keys(metadata).map(claimOf).sort();
  const recorded = !mark || sameData(claims, details.claims.toSorted());
  const differing = Object.keys(metadata).filter((key) => details.metadata[key] !== metadata[key]);
  if (recorded && differing.length === 0) return undefined;
  const dropped = Object.keys(details.metadata).filter(
    (key) => !Object.hasOwn(metadata, key) && details.claims.includes(claimOf(key)),
  );
  const [from, to] = [details.metadata, metadata].map((side) =>
    Object.fromEntries(Object.entries(side).filter(([key]) => [...differing, ...dropped].includes(key))),
  );
  return { field: "metadata", from, to, effect: "inPlace" };
}

function securityGroupsChange(host: Subject<OpenStackShape>, { details }: OpenStackServer): Change | undefined {
  const wanted = withIds(host).securityGroups;
  const present = details.securityGroups;
  if (wanted === undefined || (wanted.some(isUuid) && present.some(({ ids }) => ids === undefined))) return undefined;
  const names = (reference: string, { name, ids }: Group): boolean => name === reference || !!ids?.includes(reference);
  const same =
    wanted.every((reference) => present.some((group) => names(reference, group))) &&
    present.every((group) => isLoadBalancersGroup(group.name) || wanted.some((reference) => names(reference, group)));
  return same
    ? undefined
    : {
        field: "securityGroups",
        from: present.map(({ name }) => name),
        to: host.spec.securityGroups,
        effect: "inPlace",
      };
}

function floatingIpChange({ floatingIP }: OpenStackSpec, server: OpenStackServer): Change | undefined {
  const present = floatingAddresses(server);
  const { floatingAddress: noted, floatingNetwork } = server.details;
  const change = { field: "floatingIP", from: present, to: floatingIP, effect: "inPlace" } as const;
  if (floatingIP === undefined) return noted === undefined ? undefined : change;
  const address = floatingIP.address ?? noted;
  // An unmarked server has no notes.
  const recorded = !server.mark || (noted === address && floatingNetwork === floatingIP.network);
  return address !== undefined && present.includes(address) && recorded ? undefined : change;
}

/** A Host that names another image is the business of the mark's hash. */
function imageDrift({ image }: OpenStackSpec, { details }: OpenStackServer): Change | undefined {
  const { imageName, imageId, currentImageId } = details;
  if (imageName !== image || currentImageId === undefined || currentImageId === imageId) return undefined;
  return { field: "image", from: imageId, to: currentImageId, effect: "drift" };
}

export function diff({ host, server }: Pick<Machine<OpenStackShape>, "host" | "server">): Change[] {
  const comparisons = [metadataChange, floatingIpChange, imageDrift];
  const changes = [securityGroupsChange(host, server), ...comparisons.map((compare) => compare(host.spec, server))];
  return changes.filter((change) => change !== undefined);
}

/** A block against which `diff` finds nothing. Nova does not name the image of a server that boots from a volume. */
export function blockFor(server: OpenStackServer): Partial<OpenStackSpec> {
  const { flavor, imageId, networks, securityGroups, keyPair, metadata } = server.details;
  const groups = securityGroups.map(({ name }) => name).filter((name) => !isLoadBalancersGroup(name));
  const [address] = floatingAddresses(server);
  return {
    ...(flavor && { flavor }),
    ...(imageId && { image: imageId }),
    networks: [...networks],
    ...(groups.length > 0 && { securityGroups: groups }),
    ...(keyPair && { keyPair }),
    ...(server.location && { availabilityZone: server.location }),
    ...(address && { floatingIP: { address } }),
    ...(Object.keys(metadata).length > 0 && { metadata }),
  };
}

export function lostWith({ details: { bootsFromVolume, floatingNetwork }, addresses }: OpenStackServer): string[] {
  const own = addresses.filter(({ type }) => type === "InternalIP" || floatingNetwork);
  return [...(bootsFromVolume ? ["its boot volume"] : []), ...own.map(({ address }) => `its address ${address}`)];
}

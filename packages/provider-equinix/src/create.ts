import type { CreateTask, Outcome, Task } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { acceptedWith, failed, path } from "@hostwright/provider-kit";
import type { EquinixShape } from "./devices.ts";
import { codes, createDevice } from "./errors.ts";
import type { Project } from "./project.ts";
import { type EquinixSpec, onDemand, type Placement, placementsOf } from "./schema.ts";
import type { SshKeys } from "./ssh-keys.ts";
import { withHostTags, withMark } from "./tags.ts";

/** A private IPv4 address is compulsory. */
function addressesOf({ publicIPv4 = true, publicIPv6 = true }: EquinixSpec): object[] {
  return [
    { address_family: 4, public: false },
    ...(publicIPv4 ? [{ address_family: 4, public: true }] : []),
    ...(publicIPv6 ? [{ address_family: 6, public: true }] : []),
  ];
}

/** To Equinix an empty list means every key of the organisation, so "none" has to be said another way. */
function keysOf({ sshKeys, sshUsers }: EquinixSpec, keyIds: readonly string[]): object {
  if (!sshKeys && !sshUsers) return {};
  if (keyIds.length === 0 && !sshUsers?.length) return { no_ssh_keys: true };
  return { project_ssh_keys: keyIds, user_ssh_keys: sshUsers };
}

function requestOf({ host, mark }: Task<EquinixShape>, { plan, metro, reservation }: Placement): object {
  const { spec } = host;
  return {
    hostname: host.hostname,
    plan,
    metro,
    hardware_reservation_id: reservation === onDemand ? undefined : reservation,
    operating_system: spec.operatingSystem,
    ipxe_script_url: spec.ipxeScriptUrl,
    always_pxe: spec.alwaysPxe,
    billing_cycle: spec.billingCycle,
    description: spec.description,
    ip_addresses: addressesOf(spec),
    tags: withMark(withHostTags([], spec.tags), mark),
  };
}

export async function create(
  project: Project,
  keys: SshKeys,
  task: CreateTask<EquinixShape>,
): Promise<Outcome<EquinixShape>> {
  const { spec } = task.host;
  const placements = placementsOf(spec);
  const placement = placements[task.placement];
  if (!placement) return failed(fault("InvalidSpec", createDevice, `there is no fallback ${task.placement}`));
  const keyIds = await keys.resolve(spec.sshKeys);
  if (!keyIds.ok) return failed(keyIds.fault);
  const data = await task.bootData();
  if (!data.ok) return failed(data.fault);

  const created = await project.device({
    operation: createDevice,
    method: "POST",
    path: path`/projects/${project.id}/devices`,
    json: { ...requestOf(task, placement), ...keysOf(spec, keyIds.value), userdata: data.value.userData },
    deadline: task.deadline,
    sensitive: [data.value.userData],
  });
  // A reservation that is in use or being wiped is waited for, unless the Host has other choices.
  if (!created.ok && created.fault.code === codes.notProvisionable && placements.length > 1) {
    return failed({ ...created.fault, class: "Capacity" });
  }
  return acceptedWith<EquinixShape>(created);
}

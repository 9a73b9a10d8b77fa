import type { Clock, Listing, Reading } from "@hostwright/core";
import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import type { Scope } from "@hostwright/keystone";
import { path } from "@hostwright/provider-kit";
import { type Catalog, isUuid } from "./catalog.ts";
import { type Client, listAll, one } from "./client.ts";
import { codes, listServers } from "./errors.ts";
import { hasMark, notes } from "./metadata.ts";
import type { OpenStackSettings } from "./schema.ts";
import {
  isDeleted,
  isInDownCell,
  type NovaServer,
  type OpenStackDetails,
  type OpenStackServer,
  type Surroundings,
  toServer,
} from "./servers.ts";
import type { Strays } from "./strays.ts";

export interface Context extends Client {
  readonly clock: Clock;
  readonly catalog: Catalog;
  withReasons(raws: readonly NovaServer[]): Promise<NovaServer[]>;
  readonly settings: OpenStackSettings | undefined;
  readonly strays: Strays;
}

interface Project extends Scope {
  readonly projectId: string;
  /** As providerIDs have it: empty unless they are regional. */
  readonly region: string;
}

export async function projectOf({ nova, settings }: Context): Promise<Result<Project>> {
  const scope = await nova.scope();
  if (!scope.ok) return scope;
  const { projectId, region } = scope.value;
  const refuse = (message: string): Failure => fail(fault("Credentials", "log in", message));
  if (projectId === undefined) return refuse("the login has no project; set project_id or project_name in clouds.yaml");
  if (!settings?.regionalProviderID) return ok({ ...scope.value, projectId, region: "" });
  if (region === undefined) return refuse("regionalProviderID needs region_name in clouds.yaml");
  return ok({ ...scope.value, projectId, region });
}

function cellDown(operation: string, id: string): Failure {
  return fail(fault("Transient", operation, `Nova cannot reach the cell that holds server ${id}`));
}

async function surroundingsOf(
  { catalog }: Context,
  raws: readonly NovaServer[],
  region: string,
): Promise<Surroundings> {
  const marked = raws.filter(({ metadata }) => hasMark(metadata));
  const imageNames = new Set(marked.flatMap(({ metadata }) => metadata?.[notes.image] ?? []));
  const currentImageIds = new Map<string, string>();
  async function lookUp(name: string): Promise<void> {
    const [image, another] = (await catalog.known("image", name))?.filter((found) => found.name === name) ?? [];
    if (image && !another) currentImageIds.set(name, image.id);
  }
  const [securityGroups] = await Promise.all([
    marked.some((raw) => raw.security_groups) ? catalog.known("security group") : undefined,
    ...[...imageNames].filter((name) => !isUuid(name)).map(lookUp),
  ]);
  return { region, currentImageIds, securityGroups };
}

/** A record that is not as Nova documents it spoils the whole answer, since it could be anybody's server. */
async function convert(context: Context, raws: NovaServer[], region: string): Promise<Result<OpenStackServer[]>> {
  if (raws.some(({ locked }) => locked === undefined)) {
    const message =
      "Nova ignores the microversion, which hides locks; a proxy may drop the OpenStack-API-Version header";
    return fail(fault("Transient", "read server", message));
  }
  try {
    const surroundings = await surroundingsOf(context, raws, region);
    return ok(raws.map((raw) => toServer(raw, surroundings)));
  } catch {
    return fail(fault("Transient", "read server", "Nova's record of a server is not in the documented form"));
  }
}

export async function list(context: Context): Promise<Result<Listing<OpenStackDetails>>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  // With any filter, limit or sort order, Nova leaves out the servers of a cell that is down, and says nothing.
  const call = { operation: listServers, path: "/v2.1/servers/detail" };
  const raws = await listAll<NovaServer>(context.nova, "servers", call);
  if (!raws.ok) return raws;
  const hidden = raws.value.find(isInDownCell);
  if (hidden) return cellDown(listServers, hidden.id);
  const live = await context.withReasons(raws.value.filter((raw) => !isDeleted(raw)));
  const servers = await convert(context, live, project.value.region);
  if (!servers.ok) return servers;
  context.strays.noteListing(servers.value);
  return ok({ servers: servers.value, accountId: project.value.accountId });
}

/** Undefined if Nova says that it has no such server. */
export async function readRaw({ nova }: Client, id: string): Promise<Result<NovaServer | undefined>> {
  const operation = "read server";
  const raw = await nova.send({ operation, method: "GET", path: path`/v2.1/servers/${id}` }, one<NovaServer>("server"));
  if (!raw.ok) return raw.fault.code === codes.noSuchServer ? ok(undefined) : raw;
  return isInDownCell(raw.value) ? cellDown(operation, id) : raw;
}

export async function read(context: Context, id: string): Promise<Result<Reading<OpenStackDetails>>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  const raw = await readRaw(context, id);
  if (!raw.ok) return raw;
  const { projectId, region } = project.value;
  // An administrator can read any project's server by id, but it is not this account's.
  if (raw.value === undefined || (raw.value.tenant_id ?? projectId) !== projectId) return ok({ kind: "gone" });
  if (isDeleted(raw.value)) {
    const message = "the server is deleted; `openstack server restore` brings it back until Nova reclaims it";
    return ok({ kind: "gone", fault: fault("OperationFailed", "read server", message) });
  }
  const servers = await convert(context, [raw.value], region);
  return servers.ok ? ok({ kind: "present", server: servers.value[0] as OpenStackServer }) : servers;
}

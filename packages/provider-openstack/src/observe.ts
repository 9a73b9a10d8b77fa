import type { Clock, Listing, Reading } from "@hostwright/core";
import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import type { Scope } from "@hostwright/keystone";
import { itemOf, path, sortOut } from "@hostwright/provider-kit";
import { type Catalog, isUuid } from "./catalog.ts";
import { type Client, listAll } from "./client.ts";
import { codes, listServers } from "./errors.ts";
import { hasMark, notes } from "./metadata.ts";
import type { OpenStackSettings } from "./schema.ts";
import { listedServer, type NovaServer, novaServer } from "./server-body.ts";
import { isDeleted, type OpenStackDetails, type Surroundings, toServer } from "./servers.ts";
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

async function surroundingsOf(
  { catalog }: Context,
  raws: readonly NovaServer[],
  region: string,
): Promise<Surroundings> {
  const marked = raws.filter(({ metadata }) => hasMark(metadata));
  const imageNames = new Set(marked.flatMap(({ metadata }) => metadata[notes.image] ?? []));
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

export async function list(context: Context): Promise<Result<Listing<OpenStackDetails>>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  // With any filter, limit or sort order, Nova leaves out the servers of a cell that is down, and says nothing.
  const call = { operation: listServers, path: "/v2.1/servers/detail" };
  const entries = await listAll(context.nova, "servers", listedServer, call);
  if (!entries.ok) return entries;
  const [raws, strangers] = sortOut(entries.value);
  const live = await context.withReasons(raws.filter((raw) => !isDeleted(raw)));
  const surroundings = await surroundingsOf(context, live, project.value.region);
  const servers = live.map((raw) => toServer(raw, surroundings));
  context.strays.noteListing(servers);
  return ok({ servers, ...strangers, accountId: project.value.accountId });
}

/** Undefined if Nova says that it has no such server. */
export async function readRaw({ nova }: Client, id: string): Promise<Result<NovaServer | undefined>> {
  const operation = "read server";
  const raw = await nova.send({ operation, method: "GET", path: path`/v2.1/servers/${id}` }, ({ json }) =>
    itemOf(json, "server", novaServer),
  );
  return !raw.ok && raw.fault.code === codes.noSuchServer ? ok(undefined) : raw;
}

export async function read(context: Context, id: string): Promise<Result<Reading<OpenStackDetails>>> {
  const project = await projectOf(context);
  if (!project.ok) return project;
  const raw = await readRaw(context, id);
  if (!raw.ok) return raw;
  const { projectId, region } = project.value;
  // An administrator can read any project's server by id, but it is not this account's.
  if (raw.value === undefined || raw.value.tenant_id !== projectId) return ok({ kind: "gone" });
  if (isDeleted(raw.value)) {
    const message = "the server is deleted; `openstack server restore` brings it back until Nova reclaims it";
    return ok({ kind: "gone", fault: fault("OperationFailed", "read server", message) });
  }
  return ok({ kind: "present", server: toServer(raw.value, await surroundingsOf(context, [raw.value], region)) });
}

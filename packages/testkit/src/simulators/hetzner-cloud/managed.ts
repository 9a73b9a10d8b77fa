import { checkLabels, resourceOf } from "./create.ts";
import type { Action, Project } from "./project.ts";
import { invalid, limitExceeded, refuse } from "./refusal.ts";
import { type Managed, type Resource, type ResourceIn, singular } from "./resources.ts";
import type { Labels } from "./selectors.ts";
import { page, type Route, type Visit } from "./visit.ts";

/** Checks a request, and returns what its action does in the end. */
export type Verb<Item> = (visit: Visit, item: Item) => Effect;
export type Effect = (() => void) | { succeed(): void; fail(): void };

/** What networks, firewalls, placement groups and load balancers do not have in common. */
export interface Behaviour<Name extends Managed> {
  readonly collection: Name;
  /** Checks the rest of a create request. */
  make(visit: Visit, common: Resource): ResourceIn<Name>;
  /** Starts the actions of a create, and returns their part of its reply. */
  build?(visit: Visit, item: ResourceIn<Name>): object;
  show(visit: Pick<Visit, "cloud" | "project">, item: ResourceIn<Name>): object;
  /** The ids of the servers and load balancers that use it. */
  users(project: Project, item: ResourceIn<Name>): readonly number[];
  /** Refuses a delete, or else takes it away from its users. */
  release(visit: Visit, item: ResourceIn<Name>): void;
  /** Takes what a PUT holds besides the name and the labels. */
  update?(visit: Visit, item: ResourceIn<Name>): void;
  readonly verbs?: Readonly<Record<string, Verb<ResourceIn<Name>>>>;
}

interface Naming {
  readonly name?: string;
  readonly labels?: Labels;
}

function checkName(project: Project, collection: Managed, name: unknown, own?: Resource): string {
  if (typeof name !== "string" || name === "" || name.length > 128)
    invalid("name", "Length must be between 1 and 128.");
  if (project.all(collection).some((other) => other !== own && other.name === name)) {
    refuse(409, "uniqueness_error", "name is already used", { fields: [{ name: "name" }] });
  }
  return name;
}

/** The resource in the path. It takes one change at a time. */
export function idleResource<Name extends Managed>({ cloud, project, id }: Visit, collection: Name): ResourceIn<Name> {
  const item = resourceOf(project, collection, id);
  if (!cloud.isBusy(item)) return item;
  if (collection === "load_balancers")
    refuse(423, "locked", "cannot perform operation because load balancer is locked");
  return refuse(409, "conflict", `${singular(collection)} changed during the request, please retry`);
}

export const changeProtection: Verb<Resource> = ({ body }, item) => {
  const { delete: on = item.protected } = body as { delete?: boolean };
  return () => {
    item.protected = on;
  };
};

const commands = new Map([["change_type", "change_load_balancer_type"]]);

function create<Name extends Managed>(behaviour: Behaviour<Name>, visit: Visit): object {
  const { collection } = behaviour;
  const { cloud, project } = visit;
  const { name, labels = {} } = visit.body as Naming;
  const common = cloud.newResource(collection, checkName(project, collection, name), checkLabels(labels));
  if (project.all(collection).length >= cloud.limits[collection]) limitExceeded(`${singular(collection)}_limit`);
  const item = behaviour.make(visit, common);
  if (!cloud.byHand) item.listedFrom = cloud.clock.now() + cloud.listingLagMs;
  project.add(item);
  cloud.recordChange("create", item, []);
  const actions = behaviour.build?.(visit, item);
  return { [singular(collection)]: behaviour.show(visit, item), ...actions };
}

export function routesOf<Name extends Managed>(behaviour: Behaviour<Name>): [string, Route][] {
  const { collection, show } = behaviour;
  const one = (visit: Visit, item: ResourceIn<Name>): object => ({ [singular(collection)]: show(visit, item) });

  const list: Route = (visit) => {
    const listed = visit.project.all(collection).filter(({ listedFrom = 0 }) => listedFrom <= visit.cloud.clock.now());
    return page(visit, collection, listed, (item) => show(visit, item));
  };

  const update: Route = (visit) => {
    const item = idleResource(visit, collection);
    const { name = item.name, labels = item.labels } = visit.body as Naming;
    const checked = { name: checkName(visit.project, collection, name, item), labels: checkLabels(labels) };
    visit.cloud.recordChange("update", item, behaviour.users(visit.project, item));
    Object.assign(item, checked);
    behaviour.update?.(visit, item);
    return [200, one(visit, item)];
  };

  const remove: Route = (visit) => {
    const item = idleResource(visit, collection);
    if (item.protected) refuse(423, "protected", `${singular(collection)} is delete protected`);
    const users = behaviour.users(visit.project, item);
    behaviour.release(visit, item);
    visit.cloud.recordChange("delete", item, users);
    visit.project.delete(item);
    return [204];
  };

  function start(visit: Visit, name: string, verb: Verb<ResourceIn<Name>>): Action {
    const item = idleResource(visit, collection);
    const effect = verb(visit, item);
    visit.cloud.recordChange(name, item, behaviour.users(visit.project, item));
    const ends = typeof effect === "function" ? { succeed: effect } : effect;
    return visit.cloud.startOn(visit.project, item, { command: commands.get(name) ?? name, seconds: 3, ...ends });
  }

  return [
    [`GET /${collection}`, list],
    [`POST /${collection}`, (visit) => [201, create(behaviour, visit)]],
    [`GET /${collection}/{id}`, (visit) => [200, one(visit, resourceOf(visit.project, collection, visit.id))]],
    [`PUT /${collection}/{id}`, update],
    [`DELETE /${collection}/{id}`, remove],
    ...Object.entries(behaviour.verbs ?? {}).map(([name, verb]): [string, Route] => [
      `POST /${collection}/{id}/actions/${name}`,
      (visit) => [201, { action: start(visit, name, verb) }],
    ]),
  ];
}

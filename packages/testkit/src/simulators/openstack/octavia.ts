import type { HttpResponse } from "@hostwright/core";
import { type ApiRequest, answer, matchesQuery, type Routes, refuse, route } from "./api.ts";
import { balancerOf, type Part } from "./balancing.ts";
import type { Cloud } from "./cloud.ts";
import { checkFields, type Fields, findPart, newPart } from "./octavia-parts.ts";

type Kind = Part["kind"];

function linksOf({ balancing }: Cloud, part: Part): Fields {
  const ids = (parts: readonly (Part | undefined)[]): object[] => parts.map((each) => ({ id: each?.id }));
  const below = (kind: Kind): Part[] => balancing.childrenOf(part, kind);
  switch (part.kind) {
    case "loadbalancer":
      return { listeners: ids(below("listener")), pools: ids(below("pool")) };
    case "listener":
      return { loadbalancers: ids([part.parent]) };
    case "pool":
      return {
        loadbalancers: ids([part.parent]),
        listeners: ids([...balancing.parts.values()].filter(({ fields }) => fields.default_pool_id === part.id)),
        members: ids(below("member")),
        healthmonitor_id: below("healthmonitor")[0]?.id,
      };
    case "healthmonitor":
      return { pools: ids([part.parent]) };
    case "member":
      return {};
  }
}

function stateOf(cloud: Cloud, part: Part): Fields {
  const { id, fields, status } = part;
  return { id, name: fields.name, provisioning_status: status, operating_status: cloud.balancing.healthOf(part) };
}

function view(cloud: Cloud, part: Part): Fields {
  return { ...part.fields, ...stateOf(cloud, part), ...linksOf(cloud, part), project_id: part.project };
}

/** The tree reaches a pool only through a listener. */
function statusTree(cloud: Cloud, balancer: Part): object {
  const { balancing } = cloud;
  const poolTree = (pool: Part): object => ({
    ...stateOf(cloud, pool),
    health_monitor: balancing
      .childrenOf(pool, "healthmonitor")
      .map((monitor) => ({ ...stateOf(cloud, monitor), type: monitor.fields.type }))[0],
    members: balancing.childrenOf(pool, "member").map((member) => ({
      ...stateOf(cloud, member),
      address: member.fields.address,
      protocol_port: member.fields.protocol_port,
    })),
  });
  const listeners = balancing.childrenOf(balancer, "listener").map((listener) => ({
    ...stateOf(cloud, listener),
    pools: balancing
      .childrenOf(balancer, "pool")
      .filter(({ id }) => id === listener.fields.default_pool_id)
      .map(poolTree),
  }));
  return { statuses: { loadbalancer: { ...stateOf(cloud, balancer), listeners } } };
}

/** A full page has a `next` link even if nothing follows. */
function list(cloud: Cloud, { project, query }: ApiRequest, kind: Kind, pool?: Part): HttpResponse {
  const balancerId = query.get("loadbalancer_id");
  const all = [...cloud.balancing.parts.values()]
    .filter((part) => part.kind === kind && part.project === project && (!pool || part.parent === pool))
    .filter((part) => balancerId === null || balancerOf(part).id === balancerId)
    .map((part) => view(cloud, part))
    .filter((item) => matchesQuery(item, query));
  const { pageSize } = cloud.settings;
  const page = all.slice(all.findIndex(({ id }) => id === query.get("marker")) + 1).slice(0, pageSize);
  const links = page.length < pageSize ? [] : [{ rel: "next", href: `/${kind}s?marker=${page.at(-1)?.id}` }];
  return answer(200, { [`${kind}s`]: page, [`${kind}s_links`]: links });
}

function change({ balancing }: Cloud, part: Part, status: "PENDING_UPDATE" | "PENDING_DELETE"): void {
  if (!part.parent && part.status.startsWith("PENDING")) {
    refuse(409, `Invalid state ${part.status} of loadbalancer resource ${part.id}`);
  }
  balancing.demandMutable(part, status === "PENDING_DELETE");
  part.status = status;
  balancing.begin(balancerOf(part), [part]);
}

/** The list takes the place of the pool's members. They are told apart by address and port. */
function replaceMembers(cloud: Cloud, pool: Part, wanted: readonly Fields[]): HttpResponse {
  const { balancing } = cloud;
  balancing.demandMutable(pool);
  const present = balancing.childrenOf(pool, "member");
  const same = (a: Fields, b: Fields): boolean => a.address === b.address && a.protocol_port === b.protocol_port;
  const added = wanted
    .filter((given) => !present.some(({ fields }) => same(fields, given)))
    .map((given) => newPart(cloud, pool.project, "member", given, pool));
  for (const member of present) {
    const given = wanted.find((each) => same(each, member.fields));
    Object.assign(member.fields, given);
    member.status = given ? "PENDING_UPDATE" : "PENDING_DELETE";
  }
  if (added.length + present.length > 0) balancing.begin(balancerOf(pool), [...present, ...added]);
  return answer(202);
}

function routesOf(cloud: Cloud, request: ApiRequest, kind: Kind): Routes {
  const { project, query } = request;
  const root = kind === "member" ? "/pools/:id/members" : `/${kind}s`;
  const given = (): Fields => (request.body as Record<string, Fields>)[kind] ?? refuse(400, "Missing argument");
  const poolOf = (id: string): Part | undefined =>
    kind === "member" ? findPart(cloud, project, "pool", id) : undefined;
  const find = (first: string, second: string): Part => findPart(cloud, project, kind, poolOf(first) ? second : first);
  return {
    [`GET ${root}`]: (id) => list(cloud, request, kind, poolOf(id)),
    [`GET ${root}/:id`]: (...ids) => answer(200, { [kind]: view(cloud, find(...ids)) }),
    [`POST ${root}`]: (id) => {
      const part = newPart(cloud, project, kind, given(), poolOf(id));
      cloud.balancing.begin(balancerOf(part), [part]);
      return answer(201, { [kind]: view(cloud, part) });
    },
    [`PUT ${root}/:id`]: (...ids) => {
      checkFields(kind, given(), false);
      const part = find(...ids);
      change(cloud, part, "PENDING_UPDATE");
      Object.assign(part.fields, given());
      return answer(200, { [kind]: view(cloud, part) });
    },
    [`DELETE ${root}/:id`]: (...ids) => {
      const part = find(...ids);
      if (!part.parent && query.get("cascade") !== "true" && cloud.balancing.childrenOf(part).length > 0) {
        refuse(400, `Validation failure: Cannot delete Load Balancer ${part.id} - it has children`);
      }
      change(cloud, part, "PENDING_DELETE");
      return answer(204);
    },
  };
}

export function octavia(cloud: Cloud, request: ApiRequest): HttpResponse {
  const { project, body } = request;
  if (!cloud.settings.balancerProjects.includes(project)) {
    refuse(403, "Policy does not allow this request to be performed.");
  }
  const kinds = ["loadbalancer", "listener", "pool", "healthmonitor", "member"] as const;
  return route(request, {
    ...Object.fromEntries(kinds.flatMap((kind) => Object.entries(routesOf(cloud, request, kind)))),
    "GET /loadbalancers/:id/status": (id) =>
      answer(200, statusTree(cloud, findPart(cloud, project, "loadbalancer", id))),
    "PUT /pools/:id/members": (id) =>
      replaceMembers(cloud, findPart(cloud, project, "pool", id), (body as { members: Fields[] }).members),
  });
}

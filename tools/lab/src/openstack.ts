import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assets, password, region, writeOpenStackConfig } from "./openstack-config.ts";
import { available, eventually, freePort, Sandbox } from "./process.ts";

const serviceTypes = {
  keystone: "identity",
  placement: "placement",
  glance: "image",
  neutron: "network",
  nova: "compute",
  octavia: "load-balancer",
} as const;

type ServiceName = keyof typeof serviceTypes;
type Project = "demo" | "other" | "admin";
type Created = Readonly<Record<string, { readonly id: string }>>;

export interface OpenStackOptions {
  /** Starts Keystone alone, which takes a fraction of the time. */
  readonly keystoneOnly?: boolean;
  /** Given a service's origin, returns the one for the catalog, such as a proxy's. */
  front?(service: ServiceName, origin: string): string | Promise<string>;
  /** More public endpoints, by service type, such as `baremetal`. */
  readonly catalog?: Readonly<Record<string, string>>;
  /** The most items on one of Nova's or Octavia's pages. */
  readonly pageSize?: number;
}

/**
 * The projects `demo` and `other` each have a member of the same name. All can use the flavors `small` (id 1),
 * `large` (2) and `huge` (3, which fits no hypervisor), the images `first`, `second` and `broken` (whose builds fail),
 * and the network `private`, which a router joins to the external network `public`. Only `demo` has the role that
 * Octavia asks for. There are three hypervisors.
 */
export interface OpenStack {
  /** The services themselves, past any proxy. */
  readonly origins: Readonly<Record<ServiceName, string>>;
  readonly projects: Readonly<Record<"demo" | "other", { readonly id: string; readonly userId: string }>>;
  cloudsYaml(project?: Project): string;
  /** One request, by default as the administrator. */
  send(service: ServiceName, line: string, body?: object | string, as?: Project): Promise<Response>;
  /** The same, which throws unless the reply is a success. */
  request<T = Created>(service: ServiceName, line: string, body?: object | string, as?: Project): Promise<T>;
  addEndpoint(type: string, url: string): Promise<void>;
  log(service: ServiceName): string;
  stop(): Promise<void>;
}

const names = Object.keys(serviceTypes) as ServiceName[];

export function openStackAvailable(): boolean {
  return available(
    names.every((name) => existsSync(`/usr/lib/python3/dist-packages/${name}`)),
    `Install Debian's ${names.map((name) => `python3-${name}`).join(", ")}.`,
  );
}

async function successful(what: string, sent: Promise<Response>): Promise<Response> {
  const reply = await sent;
  if (!reply.ok) throw new Error(`${what}: ${reply.status} ${await reply.text()}`);
  return reply;
}

function sender(origins: OpenStack["origins"]): OpenStack["send"] {
  const tokens = new Map<Project, string>();

  async function logIn(name: Project): Promise<string> {
    const named = { name, domain: { id: "default" } };
    const identity = { methods: ["password"], password: { user: { ...named, password } } };
    const sent = fetch(`${origins.keystone}/v3/auth/tokens`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ auth: { identity, scope: { project: named } } }),
    });
    return (await successful("log in", sent)).headers.get("x-subject-token") ?? "";
  }

  return async (service, line, body, as = "admin") => {
    const [method, path] = line.split(" ");
    const token = tokens.get(as) ?? (await logIn(as));
    tokens.set(as, token);
    return fetch(origins[service] + path, {
      method,
      headers: {
        "x-auth-token": token,
        "content-type": typeof body === "string" ? "application/octet-stream" : "application/json",
        ...(service === "nova" && { "openstack-api-version": "compute 2.69" }),
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  };
}

async function addProject(request: OpenStack["request"], name: string): Promise<OpenStack["projects"]["demo"]> {
  const { project } = await request("keystone", "POST /v3/projects", { project: { name, domain_id: "default" } });
  const { user } = await request("keystone", "POST /v3/users", { user: { name, password, domain_id: "default" } });
  const { roles } = await request<{ roles: { id: string }[] }>("keystone", "GET /v3/roles?name=member");
  await request("keystone", `PUT /v3/projects/${project?.id}/users/${user?.id}/roles/${roles[0]?.id}`);
  return { id: project?.id ?? "", userId: user?.id ?? "" };
}

async function allowBalancers(
  request: OpenStack["request"],
  { id, userId }: OpenStack["projects"]["demo"],
): Promise<void> {
  const { role } = await request("keystone", "POST /v3/roles", { role: { name: "load-balancer_member" } });
  await request("keystone", `PUT /v3/projects/${id}/users/${userId}/roles/${role?.id}`);
}

async function addImages(request: OpenStack["request"]): Promise<void> {
  for (const name of ["first", "second", "broken"]) {
    const image = { name, visibility: "public", disk_format: "raw", container_format: "bare" };
    const { id } = await request<{ id: string }>("glance", "POST /v2/images", image);
    await request("glance", `PUT /v2/images/${id}/file`, name);
  }
}

async function addNetworks(request: OpenStack["request"]): Promise<void> {
  async function add(fields: object, cidr: string): Promise<{ network?: string; subnet?: string }> {
    const { network } = await request("neutron", "POST /v2.0/networks", { network: fields });
    const range = { network_id: network?.id, ip_version: 4, cidr, enable_dhcp: false };
    const { subnet } = await request("neutron", "POST /v2.0/subnets", { subnet: range });
    return { network: network?.id, subnet: subnet?.id };
  }
  const inside = await add({ name: "private", shared: true }, "10.0.0.0/24");
  const outside = await add({ name: "public", "router:external": true }, "203.0.113.0/24");
  const gateway = { external_gateway_info: { network_id: outside.network } };
  const { router } = await request("neutron", "POST /v2.0/routers", { router: gateway });
  await request("neutron", `PUT /v2.0/routers/${router?.id}/add_router_interface`, { subnet_id: inside.subnet });
}

async function addFlavors(request: OpenStack["request"]): Promise<void> {
  for (const [index, [name, disk]] of Object.entries({ small: 1, large: 2, huge: 10_000_000 }).entries()) {
    await request("nova", "POST /v2.1/flavors", { flavor: { id: `${index + 1}`, name, vcpus: 1, ram: 64, disk } });
  }
}

/** Starts a service, and returns a function that waits until it answers. */
function launch(sandbox: Sandbox, name: ServiceName, origin: string): () => Promise<void> {
  const env = {
    PATH: process.env.PATH,
    HOME: sandbox.dir,
    PYTHONDONTWRITEBYTECODE: "1",
    LAB_PASSWORD: password,
    LAB_REGION: region,
    [`OS_${name.toUpperCase()}_CONFIG_DIR`]: sandbox.dir,
  };
  const child = sandbox.start(name, "/usr/bin/python3", [join(assets, "serve.py"), name, new URL(origin).port], {
    env,
  });
  const ended = (): boolean => child.exitCode !== null || child.signalCode !== null;
  return async () => {
    await eventually(`${name} to answer`, async () => ended() || fetch(origin, { method: "HEAD" }), 220_000);
    if (ended()) throw new Error(`${name} ended:\n${sandbox.log(name).slice(-3000)}`);
  };
}

function cloudsYaml(authUrl: string, project: Project): string {
  return `clouds:
  lab:
    auth:
      auth_url: ${authUrl}
      username: ${project}
      password: ${password}
      project_name: ${project}
      user_domain_name: Default
      project_domain_name: Default
    region_name: ${region}
`;
}

async function boot(sandbox: Sandbox, options: OpenStackOptions): Promise<OpenStack> {
  const ports = await Promise.all(names.map(freePort));
  const origins = Object.fromEntries(
    names.map((name, n) => [name, `http://127.0.0.1:${ports[n]}`]),
  ) as OpenStack["origins"];
  const authUrl = `${origins.keystone}/v3`;
  const send = sender(origins);
  const request: OpenStack["request"] = async (service, line, body, as) =>
    JSON.parse((await (await successful(line, send(service, line, body, as))).text()) || "{}");
  writeOpenStackConfig(sandbox.dir, authUrl, options.pageSize ?? 1000);
  const started = options.keystoneOnly ? (["keystone"] as const) : names;
  const ready = new Map(started.map((name) => [name, launch(sandbox, name, origins[name])]));

  async function addEndpoint(type: string, url: string): Promise<void> {
    const { service } = await request("keystone", "POST /v3/services", { service: { type } });
    const endpoint = { service_id: service?.id, interface: "public", region_id: region, url };
    await request("keystone", "POST /v3/endpoints", { endpoint });
  }

  await ready.get("keystone")?.();
  const projects = { demo: await addProject(request, "demo"), other: await addProject(request, "other") };
  for (const [type, url] of Object.entries(options.catalog ?? {})) await addEndpoint(type, url);
  if (!options.keystoneOnly) {
    await allowBalancers(request, projects.demo);
    for (const name of names.filter((each) => each !== "keystone")) {
      const origin = (await options.front?.(name, origins[name])) ?? origins[name];
      await addEndpoint(serviceTypes[name], name === "nova" ? `${origin}/v2.1` : origin);
    }
    await ready.get("placement")?.();
    writeFileSync(join(sandbox.dir, "placement-ready"), "");
    const seeds = [
      ["glance", addImages],
      ["neutron", addNetworks],
      ["nova", addFlavors],
    ] as const;
    await Promise.all(
      seeds.map(([name, seed]) =>
        ready
          .get(name)?.()
          .then(() => seed(request)),
      ),
    );
    await ready.get("octavia")?.();
  }
  return {
    origins,
    projects,
    send,
    request,
    addEndpoint,
    cloudsYaml: (project = "demo") => cloudsYaml(authUrl, project),
    log: (name) => sandbox.log(name),
    stop: () => sandbox.stop(),
  };
}

/** Real Keystone, Placement, Glance, Neutron, Nova and Octavia on loopback. No server or balancer really runs. */
export async function startOpenStack(options: OpenStackOptions = {}): Promise<OpenStack> {
  const sandbox = new Sandbox("openstack");
  try {
    return await boot(sandbox, options);
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}

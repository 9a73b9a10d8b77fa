import type { HttpRequest, HttpResponse, Secret } from "@hostwright/core";
import type { Deed, ObjectControls, Simulator, SimulatorOptions, TrueServer } from "../simulator.ts";
import { answer, Refusal, refuse } from "./api.ts";
import {
  Cloud,
  type Flavor,
  type Image,
  type Instance,
  isGone,
  type Named,
  otherProject,
  ourProject,
  truthOf,
} from "./cloud.ts";
import { Keystone, region, unauthorized } from "./keystone.ts";
import { floatingIps } from "./neutron-ports.ts";
import { objectControls } from "./object-controls.ts";
import { keystoneErrorBody, type Service, services } from "./services.ts";

/**
 * Keystone, Nova, Glance, Neutron and Octavia behind one origin. It starts with the flavors `small`, `large` and `huge` (which
 * fits no hypervisor), the images `first`, `second` and `broken`, the zones `nova` and `annex`, and the networks
 * `private` and `public` (external).
 */
export class OpenStackSimulator implements Simulator {
  readonly objects: ObjectControls = objectControls(() => this.#now);
  readonly #cloud: Cloud;
  readonly #keystone: Keystone;
  readonly #outages = new Map<Service, number>();
  #throttledUntil = 0;

  constructor(options: SimulatorOptions) {
    this.#cloud = new Cloud(options);
    this.#keystone = new Keystone(this.#cloud);
  }

  /** The cloud, brought up to the present. */
  get #now(): Cloud {
    this.#cloud.agenda.runUntil(this.#cloud.clock.now());
    return this.#cloud;
  }

  #server(id: string): Instance {
    const server = this.#now.instances.get(id);
    if (server === undefined) throw new Error(`there is no server ${id}`);
    return server;
  }

  handle(request: HttpRequest): HttpResponse {
    if (request.url.includes("/compute/v2/")) {
      // Nova's legacy address serves the same API, and drops the microversion.
      const { "openstack-api-version": _dropped, ...headers } = request.headers;
      return this.handle({ ...request, headers, url: request.url.replace("/compute/v2/", "/compute/v2.1/") });
    }
    const url = new URL(request.url);
    const service = Object.values<Service>(services).find(({ root }) => url.pathname.startsWith(`${root}/`));
    try {
      return this.#serve(request, url, service);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const body = service && error.status !== 401 ? service.errorBody(error) : keystoneErrorBody(error);
      const seconds = Math.ceil((this.#throttledUntil - this.#cloud.clock.now()) / 1000);
      return answer(error.status, body, error.status === 429 ? { "retry-after": `${seconds}` } : {});
    }
  }

  #serve({ method, headers, body: text }: HttpRequest, url: URL, service: Service | undefined): HttpResponse {
    const cloud = this.#now;
    const body: unknown = text ? JSON.parse(text) : undefined;
    if (cloud.clock.now() < this.#throttledUntil) refuse(429, "This request was rate-limited.");
    if (method === "POST" && url.pathname === "/identity/v3/auth/tokens") return this.#keystone.logIn(body, url.origin);
    if (service === undefined) refuse(404, "The resource could not be found.");
    const outage = this.#outages.get(service);
    if (outage) refuse(outage, outage === 404 ? "The resource could not be found." : "The service is unavailable.");
    const project = this.#keystone.projectOf(headers["x-auth-token"]) ?? refuse(401, unauthorized);
    const line = `${method} ${url.pathname.slice(service.root.length)}`;
    return service.handle(cloud, { line, query: url.searchParams, headers, body, project });
  }

  secret(origin: string, account: "ours" | "other" = "ours"): Secret {
    const { id, secret } = this.#keystone.credential(account === "ours" ? ourProject : otherProject);
    return {
      "clouds.yaml": `clouds:
  openstack:
    auth_type: v3applicationcredential
    auth:
      auth_url: ${origin}/identity
      application_credential_id: ${id}
      application_credential_secret: ${secret}
    region_name: ${region}
`,
    };
  }

  hostBlock(_n: number, image: "first" | "second" | "broken" = "first"): Record<string, unknown> {
    return { flavor: "small", image, networks: ["private"] };
  }

  servers(): TrueServer[] {
    return this.#now.live(ourProject).map(truthOf);
  }

  get deeds(): readonly Deed[] {
    return this.#cloud.deeds;
  }

  leftovers(): string[] {
    const { net, strayVolumes } = this.#now;
    const loose = [...net.floatingIps.values()].filter(
      ({ description, port }) => description && (!port || (port.server && isGone(port.server))),
    );
    const ways = new Set([...net.interfaces].map(({ device_id }) => device_id));
    const idle = [...net.routers.values()].filter(({ id, description }) => description && !ways.has(id));
    return [
      ...idle.map(({ id }) => `router ${id}`),
      ...loose.map(({ fixed }) => `floating IP ${fixed.address}`),
      ...strayVolumes.map((id) => `volume of ${id}`),
    ];
  }

  setInstant(instant: boolean): void {
    this.#cloud.instant = instant;
  }

  revoke(): void {
    this.#keystone.revokeCredential();
  }

  throttle(ms: number): void {
    this.#throttledUntil = this.#cloud.clock.now() + ms;
  }

  lagListings(ms: number): void {
    this.#cloud.settings.listingLagMs = ms;
  }

  limitPages(size: number): void {
    this.#cloud.settings.pageSize = size;
  }

  addStranger(name: string): string {
    const cloud = this.#now;
    const server = cloud.add({
      project: ourProject,
      name,
      flavor: cloud.flavors[0] as Flavor,
      image: cloud.images[0] as Named,
      networks: [cloud.inside],
      groups: [cloud.defaultGroup(ourProject)],
      zone: "nova",
      metadata: { owner: "somebody else" },
    });
    return cloud.launch(server).id;
  }

  duplicate(id: string): string {
    const original = this.#server(id);
    return this.#cloud.launch(this.#cloud.add(Object.assign({}, original, { task: undefined }))).id;
  }

  vanish(id: string): void {
    this.#cloud.destroy(this.#server(id));
  }

  powerByHand(id: string, on: boolean): void {
    const server = this.#server(id);
    if (server.vmState === "active" || server.vmState === "stopped") server.vmState = on ? "active" : "stopped";
  }

  setStatus(id: string, status: string | undefined): void {
    this.#server(id).shownStatus = status;
  }

  /** `fault` is the text that Nova shows on each failed server. */
  failNext(what: "install" | "wipe", times: number, fault = "Build aborted: the hypervisor failed to spawn"): void {
    if (what === "install") this.#cloud.comingFaults.push(...Array<string>(times).fill(fault));
  }

  /** The service gives this status to every request, in its own shape, until this is called with undefined. */
  breakService(name: keyof typeof services, status: 404 | 503 | undefined): void {
    if (status === undefined) this.#outages.delete(services[name]);
    else this.#outages.set(services[name], status);
  }

  /** The tokens stop working, and the credential still gives new ones. */
  revokeTokens(): void {
    this.#keystone.revokeTokens();
  }

  /** Builds of this flavor, in one zone or in all, end in "No valid host". Returns a function that ends that. */
  sellOut(flavor: string, zone?: string): () => void {
    const key = zone === undefined ? flavor : `${flavor}/${zone}`;
    this.#cloud.soldOut.add(key);
    return () => void this.#cloud.soldOut.delete(key);
  }

  setQuota(quota: Partial<Cloud["quota"]>): void {
    Object.assign(this.#cloud.quota, quota);
  }

  /**
   * `newestMinor` is the N of Nova's newest microversion, 2.N. With `softDelete`, deleted servers are never reclaimed.
   * `legacyUrl` puts Nova's `/v2` in the catalog, and `keepsFloatingIps` is a policy that forbids deleting those.
   */
  configure(settings: Partial<Omit<Cloud["settings"], "pageSize" | "listingLagMs">>): void {
    Object.assign(this.#cloud.settings, settings);
  }

  setLocked(id: string, locked: boolean): void {
    this.#server(id).locked = locked;
  }

  putAside(id: string, on: boolean): void {
    this.#server(id).rescued = on;
  }

  /** Whether the cell that holds this server is out of Nova's reach. */
  setCellDown(id: string, down: boolean): void {
    this.#server(id).cellDown = down;
  }

  /** Names need not be unique. Returns the new id. */
  add(
    kind: "images" | "networks" | "securityGroups" | "serverGroups",
    name: string,
    more: Partial<Image> = {},
  ): string {
    const cloud = this.#now;
    const project = more.foreign ? otherProject : ourProject;
    if (kind === "networks") return cloud.addNetwork(project, name, "172.16.0.0/16").id;
    const item = cloud.named(name);
    if (kind === "images") cloud.images.push({ ...item, ...more });
    else if (kind === "serverGroups") cloud.serverGroups.push({ ...item, project, policy: "anti-affinity" });
    else cloud.net.addGroup({ ...cloud.net.owned(project, item), shared: more.foreign });
    return item.id;
  }

  /** The next changes to a balancer or its parts are accepted, and end in ERROR. */
  failBalancerChanges(times: number): void {
    this.#cloud.balancing.comingFailures += times;
  }

  /** One request by a person with other tools, past any outage or throttle. The path is below the service's version. */
  request(name: keyof typeof services, line: string, body?: object, account: "ours" | "other" = "ours"): HttpResponse {
    const [path = "", search] = line.split("?");
    const project = account === "ours" ? ourProject : otherProject;
    const headers = { "openstack-api-version": "compute 2.69" };
    try {
      return services[name].handle(this.#now, {
        line: path,
        query: new URLSearchParams(search),
        headers,
        body,
        project,
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return answer(error.status, services[name].errorBody(error));
    }
  }

  /** Nova names no image for a server that boots from a volume. */
  loseImage(id: string): void {
    Object.assign(this.#server(id), { bootVolume: { outlivesServer: true } });
  }

  /** The usual way to publish a new build: the old image is renamed, and a new one takes its name. */
  republishImage(name: string): string {
    const { images } = this.#cloud;
    for (const [at, image] of images.entries())
      if (image.name === name) images[at] = { ...image, name: `${name} (old)` };
    return this.add("images", name);
  }

  addKeyPair(name: string): void {
    this.#cloud.keyPairs.add(name);
  }

  /** Allocates an address by hand, and returns it. */
  addFloatingIp(): string {
    return floatingIps(this.#now, ourProject).create({ floating_network_id: this.#cloud.outside.id }).fixed.address;
  }

  floatingIps(): string[] {
    return [...this.#now.net.floatingIps.values()].map(({ fixed }) => fixed.address);
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { OpenStack } from "@hostwright/lab/openstack";
import { eventually } from "@hostwright/lab/process";
import { type FaultInjector, Rig } from "@hostwright/testkit";
import { openstack } from "../src/index.ts";
import type { Stage } from "./contract.ts";

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

/** Every rig that it connects is added to `rigs`, to be closed. */
export function realStage(lab: OpenStack, faults: FaultInjector, rigs: Rig[]): Stage {
  const asMember = (service, line, body?) => lab.request(service, line, body, "demo");

  async function addImage(name, fields = {}, project = "demo") {
    const image = { name, disk_format: "raw", container_format: "bare", ...fields };
    const { id } = await lab.request("glance", "POST /v2/images", image, project);
    await lab.request("glance", `PUT /v2/images/${id}/file`, name, project);
    imageIds.set(name, id);
    return id;
  }
  const imageIds = new Map();

  const collections = {
    networks: ["neutron", "/v2.0/networks", "network"],
    securityGroups: ["neutron", "/v2.0/security-groups", "security_group"],
    serverGroups: ["nova", "/v2.1/os-server-groups", "server_group", { policy: "anti-affinity" }],
  };

  return {
    faults,
    async request(service, line, body, project) {
      const root = { nova: "/v2.1", neutron: "/v2.0", octavia: "/v2/lbaas" }[service];
      const reply = await lab.send(
        service,
        line.replace(" ", ` ${root}`),
        body,
        project === "other" ? "other" : "demo",
      );
      return { status: reply.status, json: JSON.parse((await reply.text()) || "null") };
    },
    until: (check) => eventually("the cloud to settle", () => sleep(250).then(check)),
    async connect(project, options) {
      const secret = { "clouds.yaml": lab.cloudsYaml(project === "other" ? "other" : "demo") };
      rigs.push(await Rig.connect(openstack(), { secret, ...options }));
      return rigs.at(-1);
    },
    async add(kind, name) {
      if (kind === "images") return addImage(name);
      const [service, path, key, fields] = collections[kind];
      return (await asMember(service, `POST ${path}`, { [key]: { name, ...fields } }))[key].id;
    },
    async addForeign(kind, name) {
      if (kind === "images") return addImage(name, { visibility: "community" }, "other");
      const asOwner = (line, body?) => lab.request("neutron", line, body, "other");
      // Every project has its `default` already.
      const [existing] = (await asOwner(`GET /v2.0/security-groups?name=${name}`)).security_groups;
      const { id } =
        existing ?? (await asOwner("POST /v2.0/security-groups", { security_group: { name } })).security_group;
      const share = { object_type: "security_group", object_id: id, action: "access_as_shared" };
      await asOwner("POST /v2.0/rbac-policies", { rbac_policy: { ...share, target_tenant: lab.projects.demo.id } });
      return id;
    },
    addDemandingImage: addImage,
    addKeyPair: (name) => asMember("nova", "POST /v2.1/os-keypairs", { keypair: { name, public_key: publicKey } }),
    async addFloatingIp() {
      const { networks } = await asMember("neutron", "GET /v2.0/networks?name=public");
      const body = { floatingip: { floating_network_id: networks[0].id } };
      return (await asMember("neutron", "POST /v2.0/floatingips", body)).floatingip.floating_ip_address;
    },
    async floatingIps() {
      return (await asMember("neutron", "GET /v2.0/floatingips")).floatingips.map((ip) => ip.floating_ip_address);
    },
    async republishImage(name) {
      await lab.request("glance", `POST /v2/images/${imageIds.get(name)}/actions/deactivate`);
      return addImage(name);
    },
    setLocked: (id, locked) =>
      asMember("nova", `POST /v2.1/servers/${id}/action`, { [locked ? "lock" : "unlock"]: null }),
    async vanish(id) {
      await asMember("nova", `DELETE /v2.1/servers/${id}`);
      const isGone = () =>
        asMember("nova", `GET /v2.1/servers/${id}`).then(
          () => false,
          ({ message }) => /itemNotFound/.test(message),
        );
      await eventually("the server to go", isGone);
    },
    limitInstances: (limit) =>
      lab.request("nova", `PUT /v2.1/os-quota-sets/${lab.projects.demo.id}`, {
        quota_set: { instances: limit ?? -1, force: true },
      }),
  };
}

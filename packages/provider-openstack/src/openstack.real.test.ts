import { type OpenStack, openStackAvailable, startOpenStack } from "@hostwright/lab/openstack";
import { type FaultProxy, faultProxy, unwrap } from "@hostwright/testkit";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { block, contractTests, type Stage } from "../test/contract.ts";
import { objectTests } from "../test/object-contract.ts";
import { realStage } from "../test/real-stage.ts";
import { serviceTests } from "../test/service-contract.ts";

describe.skipIf(!openStackAvailable())("against real Keystone, Nova, Glance and Neutron", () => {
  const rigs = [];
  let lab: OpenStack;
  let proxy: FaultProxy;
  let stage: Stage;

  beforeAll(async () => {
    lab = await startOpenStack({
      pageSize: 2,
      async front(service, origin) {
        if (service !== "nova") return origin;
        proxy = await faultProxy(origin);
        return proxy.origin;
      },
    });
    stage = realStage(lab, proxy.faults, rigs);
  });

  afterEach(async () => {
    proxy.faults.clear();
    await Promise.all(rigs.splice(0).map((rig) => rig.close()));
  });

  afterAll(async () => {
    await proxy?.close();
    await lab?.stop();
  });

  async function connect(auth) {
    const clouds = { lab: { auth: { auth_url: lab.origins.keystone, ...auth } } };
    return stage.connect("ours", { secret: { "clouds.yaml": JSON.stringify({ clouds }) } });
  }

  serviceTests(() => stage);
  objectTests(() => stage);
  contractTests(() => stage);

  test("no port has outlived its server", async () => {
    const { ports } = await lab.request("neutron", "GET /v2.0/ports", undefined, "demo");
    expect(ports.filter((port) => port.project_id === lab.projects.demo.id)).toEqual([]);
  });

  test("an application credential works by id or name, and its deletion is a matter of credentials", async () => {
    const { id: projectId, userId } = lab.projects.other;
    const path = `/v3/users/${userId}/application_credentials`;
    const made = await lab.request("keystone", `POST ${path}`, { application_credential: { name: "ci" } }, "other");
    const { id, secret } = made.application_credential;
    const shared = { application_credential_secret: secret, project_name: "ignored" };
    const byId = await connect({ ...shared, application_credential_id: id });
    const byName = await connect({ ...shared, application_credential_name: "ci", username: "other" });
    for (const rig of [byId, byName]) expect(unwrap(await rig.session.list()).accountId).toBe(`${projectId}@RegionOne`);

    await lab.request("keystone", `DELETE ${path}/${id}`, undefined, "other");
    const fresh = await connect({ ...shared, application_credential_id: id });
    expect(await fresh.session.read(id)).toMatchObject({ fault: { class: "Credentials", code: "Keystone 404" } });
  });

  test("a wrong password is Credentials", async () => {
    const rig = await connect({ username: "demo", password: "not the password", project_name: "demo" });
    expect(await rig.session.list()).toMatchObject({ fault: { class: "Credentials", code: "Keystone 401" } });
  });

  test("a token that Nova refuses is replaced", async () => {
    const rig = await stage.connect("other");
    const send = (request, pass) => pass({ ...request, headers: { ...request.headers, "x-auth-token": "expired" } });
    proxy.faults.inject({ kind: "custom", send });
    expect(unwrap(await rig.session.list()).servers).toEqual([]);
    const [refused, repeated] = proxy.faults.requests.slice(-2);
    expect(refused.exchange.response.status).toBe(401);
    expect(repeated.headers["x-auth-token"]).not.toBe(refused.headers["x-auth-token"]);
  });

  test("an administrator's login neither breaks a lock nor sees into other projects", async () => {
    const member = await stage.connect();
    const admin = await stage.connect("ours", { secret: { "clouds.yaml": lab.cloudsYaml("admin") } });
    const { server: foreign } = await member.create(member.host("foreign-1", { ...block, networks: [] }));
    expect(await admin.read(foreign.id)).toEqual({ kind: "gone" });

    const host = admin.host("admin-1", { ...block, networks: [] });
    const { id } = await admin.provision(host);
    await lab.request("nova", `POST /v2.1/servers/${id}/action`, { lock: null });
    const outcome = await admin.cloud.delete(admin.serverTask(host, await admin.until(host)));
    expect(outcome).toMatchObject({ fault: { class: "Conflict" } });
    expect((await admin.read(id)).server.state).toBe("settled");
  });

  test("Nova's legacy /v2 hides locks, and is not used even where it is named", async () => {
    const clouds = `${lab.cloudsYaml("other")}    compute_endpoint_override: ${lab.origins.nova}/v2\n`;
    const rig = await stage.connect("other", { secret: { "clouds.yaml": clouds } });
    const host = rig.host("legacy-1", { ...block, networks: [] });
    const { id } = await rig.provision(host);
    await lab.request("nova", `POST /v2.1/servers/${id}/action`, { lock: null });
    expect((await lab.request("nova", `GET /v2/servers/${id}`)).server).not.toHaveProperty("locked");
    expect((await rig.find(host)).setAside).toMatch(/locked/);
  });

  test("Nova's schema takes the request for a boot volume", async () => {
    const rig = await stage.connect();
    const host = rig.host("volume-1", { ...block, networks: [], bootVolume: { sizeGiB: 10 } });
    // There is no Cinder here, so the request is accepted and the build fails.
    expect(await rig.create(host)).toMatchObject({ kind: "accepted" });
    const server = await rig.until(host, ({ state }) => state === "failed");
    expect(server.details.imageId).toMatch(/^[-0-9a-f]{36}$/);
  });
});

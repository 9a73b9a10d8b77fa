import { ironicAvailable, startIronic } from "@hostwright/lab/ironic";
import { openStackAvailable, startOpenStack } from "@hostwright/lab/openstack";
import { password } from "@hostwright/lab/openstack-config";
import { Rig } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { ironic } from "../src/index.ts";

describe.skipIf(!ironicAvailable() || !openStackAvailable())("real Ironic behind real Keystone", () => {
  test("a host is provisioned with a project's login from clouds.yaml", async () => {
    const cloud = await startOpenStack({ keystoneOnly: true });
    onTestFinished(() => cloud.stop());
    const keystone = { origin: cloud.origins.keystone, username: "admin", password, project: "admin" };
    // These are the defaults of later releases. They hide some of a node's fields from a project.
    const settings = { oslo_policy: { enforce_scope: true, enforce_new_defaults: true } };
    const lab = await startIronic({ auth: { keystone }, settings });
    onTestFinished(() => lab.stop());
    await cloud.addEndpoint("baremetal", lab.url);

    const rig = await Rig.connect(ironic(), { secret: { "clouds.yaml": cloud.cloudsYaml("admin") } });
    const image = { url: "http://127.0.0.1/first.qcow2", checksum: "5a".repeat(32) };
    const server = await rig.provision(
      rig.host("web", { driver: "fake-hardware", bootMac: "52:54:00:00:00:01", image }),
    );
    expect(server.status).toBe("active");

    const anonymous = await Rig.connect(ironic(), { secret: { endpoint: lab.url } });
    expect(await anonymous.session.list()).toMatchObject({ ok: false, fault: { class: "Credentials" } });
  });
});

import { join } from "node:path";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { HetznerCloudSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { browserAvailable, namesBecome, proxyTo, useBrowser } from "../browser.ts";
import { cloudSite } from "../cloud-site.ts";
import { launch, writeFiles } from "../command.ts";
import { startClusterLab } from "./cluster-lab.ts";

const pageOf = (manager) =>
  eventually("the page's address", () => /the web page at (http:\S+?\d)\."/.exec(manager.stdout)?.[1]);

describe.skipIf(!browserAvailable())("the bundled command's page", () => {
  const { visit } = useBrowser();

  test("every command that it shows can be run as it is", async () => {
    const site = await cloudSite();
    await site.sync(site.host("web-1"), site.host("web-2"));
    site.simulator.vanish(site.simulator.servers().find(({ name }) => name === "web-2").id);
    const refused = site.host("web-3", { hetznerCloud: { ...site.simulator.hostBlock(1), image: "nonesuch" } });
    const spare = { type: "hetznerCloud", fleet: "spare", secretRef: { name: "absent" } };
    site.write(site.host("web-1", {}, { image: "second" }), site.host("web-2"), refused, {
      ...site.host("spare"),
      kind: "HostProvider",
      spec: spare,
    });
    const manager = launch(["run", site.inventory, ...site.flags, "--metrics-address", "0", "--web-address", "0"]);
    onTestFinished(async () => {
      manager.child.kill("SIGKILL");
      await manager.ended;
    });
    const { page } = await visit(`${await pageOf(manager)}/`, { hash: "#host=web-3" });
    const expected = ["retry web-3", "replace web-1", "approve --provider cloud", "status -o wide provider/spare"];
    const shown = await eventually("all the commands", async () => {
      const commands = await page.locator(".command code").allTextContents();
      if (!expected.every((command) => commands.includes(`hostwright ${command}`))) throw new Error(commands.join());
      return commands;
    });
    for (const command of new Set(shown)) {
      const [, ...args] = command.split(" ");
      const confirmation = ["approve", "replace"].includes(args[0]) ? ["--yes"] : [];
      expect([command, await site.run(...args, ...confirmation)]).toMatchObject([command, { status: 0, stderr: "" }]);
    }
  });

  test.skipIf(!kubeAvailable())("two replicas on the Kubernetes store show one fleet", async (context) => {
    const lab = await startClusterLab([]);
    onTestFinished(lab.stop);
    const fleet = await lab.namespace(context, "page");
    const simulator = new HetznerCloudSimulator({ clock: Date, instant: true });
    const served = await serveTransport(transportTo(simulator));
    onTestFinished(() => served.close());
    writeFiles(join(fleet.dir, "cloud"), simulator.secret(served.origin));
    const replicas = [1, 2].map(() => fleet.run("--secrets", fleet.dir, "--web-address", "0"));
    await fleet.create("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } });
    const hetznerCloud = simulator.hostBlock(1);
    await fleet.create("Host", "web-1", { provider: "cloud", hetznerCloud });
    await fleet.create("Host", "web-2", { provider: "cloud", hetznerCloud: { ...hetznerCloud, image: "nonesuch" } });

    const urls = await Promise.all(replicas.map(pageOf));
    const leads = [];
    for (const url of urls) {
      const { page } = await visit((await proxyTo(url)).url);
      await page.getByText("1 host blocked on cloud: InvalidSpec").waitFor();
      await page.getByRole("link", { name: /^Ready 1/ }).waitFor();
      await namesBecome(page, ["web-2", "web-1"]);
      leads.push(!(await page.innerText("#groups")).includes("with another manager"));
      await page.getByRole("link", { name: "History" }).click();
      await page.getByRole("row", { name: /web-1 created/ }).waitFor();
    }
    expect(leads.sort()).toEqual([false, true]);
  });
});

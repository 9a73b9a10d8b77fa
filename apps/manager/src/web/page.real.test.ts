import { minute } from "@hostwright/core";
import { eventually } from "@hostwright/lab/process";
import axe from "axe-core";
import { beforeAll, describe, expect, test } from "vitest";
import { founded } from "../../../../packages/simulation/test/clusters/support.ts";
import { approveAll, converge, fleet, names, pooled } from "../../../../packages/simulation/test/system/support.ts";
import {
  browserAvailable,
  focused,
  inFirefox,
  namesBecome,
  namesIn,
  rowsBecome,
  selected,
  useBrowser,
} from "../../test/browser.ts";
import { troubledFleet, troubledProject } from "../../test/troubled-fleet.ts";

const silence = "The manager does not answer.";

async function vanish(world, simulator, name) {
  simulator.vanish(world.host(name).status.serverId);
  await world.pass(5 * minute);
}

const select = (locator) => locator.evaluate((element) => getSelection().selectAllChildren(element));

/** However slow this machine is, the page then asks again, or gives up waiting, only when the test says so. */
async function stopClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60 * minute);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

describe.skipIf(!browserAvailable())("in a browser, behind a proxy", () => {
  const { open } = useBrowser();
  let troubled;
  let project;
  beforeAll(async () => {
    ({ world: troubled } = await troubledFleet());
    project = await troubledProject();
  });

  describe("what it shows", () => {
    test("the revision, holds, budgets and waiting certificates, all from under its prefix", async () => {
      const waiting = () => [{ cluster: "main", name: "csr-1", reason: "no address yet", since: troubled.clock.now() }];
      const { page, complaints, proxy } = await open(troubled, { certificates: { waiting } });
      const text = await page.innerText("body");
      for (const part of ["4f9c2e71ab0d", "4 hosts held on cloud", "/ 3,600", "4 of 8 ready", "csr-1 in main"])
        expect(text).toContain(part);
      expect([await page.title(), complaints, proxy.strays]).toEqual(["(2) Hostwright", [], []]);
    });

    test("how far a pool's roll has come", async () => {
      const { world, write } = await pooled("hetznerCloud", 3, { nodes: false });
      write({}, "second");
      await world.commit();
      await world.until(() => world.store.get("HostPool", "workers").status.updatedReplicas === 2);
      const { page } = await open(world);
      expect(await page.getByRole("region", { name: "Pools" }).innerText()).toMatch(
        /up to date\s+2 \/ 3\s+Updating\s+.*to be replaced/,
      );
    });

    test("a control plane's version, members, quorum and certificates", async () => {
      const { world, etcd, status } = await founded("hetznerCloud");
      etcd.crashed.add(etcd.members[0].id);
      await world.until(() => false, 2 * minute);
      const { page } = await open(world);
      const text = await page.getByRole("region", { name: "Clusters" }).innerText();
      expect(text).toMatch(/version\s+v1.33.4.*healthy\s+2\/3\s+quorum\s+yes.*its etcd does not answer/s);
      expect(text).toContain(status().certificatesExpireAt.slice(0, 10));
    });

    test("networking, with holds, commands, addresses and each target's health", async () => {
      const { world, ailing } = project;
      const { page } = await open(world, { hash: "#list=objects" });
      const concerns = await page.innerText("#concerns");
      for (const command of ["approve loadbalancer/old", "explain firewall/taken", "explain addresspool/storage"])
        expect(concerns).toContain(`hostwright ${command}`);
      expect(await page.innerText("#found")).toMatch(/network\/inner\s+Ready\s+\S+\s+10\.7\.0\.0\/16/);
      for (const part of ["placementgroup/web-1", "2 of 2 given out", "1 of 2 targets healthy"])
        expect(await page.innerText("#found")).toContain(part);

      await page.locator("#found").getByRole("link", { name: "loadbalancer/api" }).click();
      await page.waitForSelector(".targets li");
      const targets = await page.locator(".targets li").allInnerTexts();
      expect(targets.map((row) => [row.includes(ailing), /\w+$/.exec(row)[0]]).sort()).toEqual([
        [false, "healthy"],
        [true, "unhealthy"],
      ]);
      for (const { address } of world.store.get("HostLoadBalancer", "api").status.addresses)
        expect(await page.innerText("#detail")).toContain(address);
      await page.getByRole("dialog").getByRole("link", { name: ailing }).click();
      await page.getByRole("dialog", { name: ailing }).getByText("in pool web").waitFor();
    });

    test("eight orphans, which can be searched", async () => {
      const { world } = await fleet("hetznerCloud", 9);
      const { serverId } = world.host("web-8").status;
      for (const name of names(8)) world.erase("Host", name);
      await world.commit();
      await world.pass(5 * minute);
      const { page } = await open(world);
      await page.getByRole("link", { name: "8 orphans on hetznercloud" }).click();
      await namesBecome(page, names(8));
      await page.getByRole("navigation", { name: "Lists" }).getByRole("link", { name: "Hosts" }).click();
      await namesBecome(page, ["web-9"]);
      await page.fill("#search", serverId);
      await page.getByRole("link", { name: "Look under Orphans" }).click();
      await namesBecome(page, ["web-8"]);
    });

    test("the history of a host that is gone", async () => {
      const { world } = await fleet("hetznerCloud", 2, { host: { deletionPolicy: "Delete" } });
      const { serverId } = world.host("web-1").status;
      const { page } = await open(world, { hash: "#list=history" });
      await rowsBecome(page, 2);
      world.erase("Host", "web-1");
      await converge(world);
      await world.pass(minute);
      await rowsBecome(page, 3);
      await page.fill("#search", "is:destroyed");
      await namesBecome(page, ["web-1"]);
      expect(await page.innerText("tbody")).toMatch(new RegExp(`deleted\\s+${serverId}\\s+.*deletionPolicy Delete`));
      await page.locator("tbody a").click();
      await page.getByRole("link", { name: "its history" }).click();
      await namesBecome(page, ["web-1", "web-1"]);
    });

    test("each of three causes, and a missing token, with a command", async () => {
      const { world, account, simulator } = await fleet("hetznerCloud", 0);
      const causes = { serverType: "unknown server type", location: "unknown location", image: "unknown image" };
      for (const field of Object.keys(causes)) {
        const hetznerCloud = { ...simulator.hostBlock(1), [field]: "nonesuch" };
        world.write("Host", `bad-${field.toLowerCase()}`, { provider: account.name, hetznerCloud });
      }
      world.write("HostProvider", "spare", { type: "hetznerCloud", fleet: "spare", secretRef: { name: "absent" } });
      await world.sync();
      const { page } = await open(world);
      const shown = await page.locator(".cause").allInnerTexts();
      for (const [field, value] of Object.entries(causes))
        expect(shown.find((text) => text.includes(value))).toContain(`hostwright explain bad-${field.toLowerCase()}`);
      expect(shown.find((text) => text.includes("absent"))).toContain("hostwright status -o wide provider/spare");
    });

    test("a provider's markup as text, and its shell syntax with no button", async () => {
      const markup = '<img src="x"><b>bold</b> & "more"';
      const { world, simulator } = await fleet("hetznerCloud");
      simulator.setStatus(world.host("web-1").status.serverId, `${markup} \`hostwright status; echo\``);
      await world.pass(5 * minute);
      const { page, complaints } = await open(world, {
        hash: "#host=web-1",
        source: () => ({ source: markup, problems: [markup] }),
      });
      for (const region of ["#detail", "#source", "#concerns"]) {
        expect(await page.innerText(region)).toContain(markup);
        expect(await page.locator(`${region} :is(img, b)`).count()).toBe(0);
      }
      expect(await page.locator("code", { hasText: "status; echo" }).count()).toBeGreaterThan(0);
      expect([await page.locator('button[aria-label*="echo"]').count(), complaints]).toEqual([0, []]);
    });

    test("no button for a provider's command that skips the question or is about another host", async () => {
      const { world, simulator } = await fleet("hetznerCloud");
      const theirs = ["approve --yes", "replace web-1 --yes", "forget db", "maintain web-1"];
      const words = theirs.map((command) => `\`hostwright ${command}\``).join(" ");
      simulator.setStatus(world.host("web-1").status.serverId, words);
      await world.pass(180 * minute);
      const { page } = await open(world, { hash: "#host=web-1" });
      for (const region of ["#concerns", "#detail"])
        expect(await page.innerText(region)).toContain("hostwright approve --yes");
      expect(await page.locator(".command code").allInnerTexts()).toEqual([
        "hostwright explain web-1",
        "hostwright explain web-1",
        "hostwright forget web-1",
      ]);
    });
  });

  describe("while the fleet changes", () => {
    test("a selected address or command stays selected, and the focus stays on its host", async () => {
      const { world, simulator } = await fleet("hetznerCloud", 3);
      const { page } = await open(world);
      await press(page, "j", "j", "j");
      const cell = page.locator("tbody tr", { hasText: "web-3" }).locator(".mono");
      await select(cell);
      const address = await cell.innerText();
      async function putInRescue(name) {
        simulator.putAside(world.host(name).status.serverId, true);
        await world.pass(5 * minute);
      }
      // Its own row moves, and then one moves past it.
      await putInRescue("web-3");
      await namesBecome(page, ["web-3", "web-1", "web-2"]);
      expect([await selected(page), await focused(page)]).toEqual([address, "web-3"]);
      await putInRescue("web-2");
      await namesBecome(page, ["web-2", "web-3", "web-1"]);
      expect([await selected(page), await focused(page)]).toEqual([address, "web-3"]);

      // Another concern comes above it.
      await select(page.locator("#concerns code"));
      await vanish(world, simulator, "web-1");
      await page.getByText("1 host held on hetznercloud").waitFor();
      expect(await selected(page)).toBe("hostwright explain web-2");
    });

    test("a host that leaves with the focus is named, and Enter opens no other", async () => {
      const { world } = await fleet("hetznerCloud", 3);
      const { page } = await open(world);
      await press(page, "j");
      world.erase("Host", "web-1");
      await converge(world);
      await namesBecome(page, ["web-2", "web-3"]);
      expect(await focused(page)).toBe("web-1 is no longer shown here.");
      await press(page, "Enter", "j");
      expect([await focused(page), new URL(page.url()).hash]).toEqual(["web-2", ""]);
      await page.locator("#departed").waitFor({ state: "detached" });
    });

    test("an open panel says that the manager is stopped or frozen, and recovers", async () => {
      const { world, simulator } = await fleet("hetznerCloud", 2);
      await vanish(world, simulator, "web-1");
      const { page, server, serve, proxy } = await open(world, { hash: "#host=web-1" });
      const notice = page.getByRole("dialog").getByRole("alert").filter({ hasText: silence });
      const isOnTop = (element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === element;
      };
      proxy.freeze();
      expect(await notice.evaluate(isOnTop)).toBe(true);
      proxy.thaw();
      await notice.waitFor({ state: "detached" });

      await server.close();
      await notice.waitFor();
      await press(page, "Escape");
      await page.locator("header").getByText(silence).waitFor();
      await approveAll(world);
      await world.sync();
      proxy.upstream = (await serve()).url;
      await page.getByText("Nothing needs a person.").waitFor();
      await page.locator("#link").getByText("Live").waitFor();
    });
  });

  describe("on a slow link", () => {
    test("a name and Enter twice open that host", async () => {
      const { world, simulator } = await fleet("hetznerCloud", 11);
      await vanish(world, simulator, "web-11");
      const { page, proxy } = await open(world, { prepare: stopClock });
      proxy.freeze();
      await page.keyboard.type("/web-1");
      await press(page, "Enter", "Enter");
      proxy.thaw();
      await page.waitForSelector("dialog[open]");
      expect(await page.innerText("#panel-name")).toBe("web-1");
    });

    test("keys that waited until the manager fell silent, or came after, do nothing when it is back", async () => {
      const { page, proxy } = await open(troubled, { prepare: stopClock });
      proxy.freeze();
      await page.keyboard.type("/storage");
      await press(page, "Enter");
      await page.clock.runFor(4000);
      await page.getByText(silence).waitFor();
      await press(page, "Enter");
      proxy.thaw();
      await rowsBecome(page, 9);
      expect([await page.evaluate(() => document.activeElement.id), new URL(page.url()).hash]).toEqual([
        "search",
        "#q=storage",
      ]);
    });

    test("an Enter that waits does not follow the link that Tab has reached since", async () => {
      const { page, proxy } = await open(troubled);
      proxy.freeze();
      await page.keyboard.type("/storage");
      await press(page, "Enter", "Tab");
      proxy.thaw();
      await eventually("the list", async () => (await namesIn(page)).length < 50);
      expect(new URL(page.url()).hash).toBe("#q=storage");
    });

    test("a tab that was hidden is not live until it has a new answer", async () => {
      const { page, proxy } = await open(troubled, { prepare: stopClock });
      const setHidden = (value) =>
        page.evaluate((value) => {
          Object.defineProperty(document, "hidden", { value, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }, value);
      await setHidden(true);
      proxy.freeze();
      await page.clock.fastForward(60 * minute);
      await setHidden(false);
      expect(await page.innerText("#link")).toBe("Connecting");
      proxy.thaw();
      await page.locator("#link").getByText("Live").waitFor();
    });

    test("the next refresh follows a second after the answer", async () => {
      let revision = "first";
      const { page, proxy } = await open(troubled, {
        source: () => ({ source: "fleet.git", revision }),
        prepare: (page) => page.clock.install({ time: 0 }),
      });
      await page.clock.pauseAt(60 * minute);
      proxy.freeze();
      // The page's own word for it, since the proxy hears of a request later, while the clock would run on.
      await page.evaluate(() => {
        const { fetch } = window;
        window.fetch = (...args) => {
          window.hasAsked = true;
          return fetch(...args);
        };
      });
      await eventually("a request", () => page.clock.runFor(1000).then(() => page.evaluate(() => window.hasAsked)));
      await page.clock.runFor(200);
      revision = "second";
      proxy.thaw();
      await page.locator("#source").getByText("second").waitFor();
      revision = "third";
      await page.clock.runFor(1000);
      await eventually("the next answer", async () => (await page.innerText("#source code")) === "third");
    });
  });

  describe("searching", () => {
    test("works by keyboard alone", async () => {
      const { page } = await open(troubled);
      await page.keyboard.type("/storage");
      await rowsBecome(page, 9);
      await press(page, "Enter", "j", "j", "k");
      expect(await focused(page)).toBe("storage-1");
      await press(page, "ArrowUp", "Enter");
      await page.getByRole("dialog", { name: "storage-9" }).getByText("Enrolled", { exact: true }).waitFor();

      await press(page, "Escape");
      expect([new URL(page.url()).hash, await focused(page)]).toEqual(["#q=storage", "storage-9"]);
      await press(page, "Escape");
      await rowsBecome(page, 50);
    });

    test("filters and pages are links, their counts are the list's, and Back undoes them", async () => {
      const { page } = await open(troubled);
      await page.getByRole("link", { name: "Next" }).click();
      await rowsBecome(page, 19);
      await page.getByRole("link", { name: /^edge 14 hosts/ }).click();
      await rowsBecome(page, 14);
      await page.getByRole("link", { name: "Provisioning 4" }).click();
      await rowsBecome(page, 4);
      expect(await page.inputValue("#search")).toBe("provider:edge phase:Provisioning");
      await page.getByRole("link", { name: /^Stalled 1/ }).click();
      await namesBecome(page, ["storage-9"]);
      await page.goBack();
      await rowsBecome(page, 4);
    });

    test('"1 host drifted" finds that one, and not the members of a pool', async () => {
      const { world, account, write } = await pooled("hetznerCloud", 2, { nodes: false });
      world.writeHost(account, "bastion");
      await converge(world);
      world.writeHost(account, "bastion", {}, { image: "second" });
      write({ strategy: "OnDelete" }, "second");
      await world.sync();
      const { page } = await open(world, { hash: "#q=is:drifted" });
      await rowsBecome(page, 3);
      await page.getByRole("link", { name: "1 host drifted" }).click();
      await namesBecome(page, ["bastion"]);
    });

    test("long names are told apart, an address finds its host alone, and `is:failed` gets a hint", async () => {
      const { world, account } = await fleet("openstack", 0);
      for (const name of names(21, "analytics-warehouse-replica-europe-central-production-shard"))
        world.writeHost(account, name);
      await converge(world);
      const { page } = await open(world);
      const isWhole = (link) => link.getBoundingClientRect().right <= link.closest("th").getBoundingClientRect().right;
      expect(await page.locator("tbody a").last().evaluate(isWhole)).toBe(true);

      const owner = world.hosts().find(({ status }) => status.addresses.some(({ address }) => address === "10.0.0.2"));
      await page.fill("#search", "0.0.2");
      await rowsBecome(page, 4);
      await page.fill("#search", "10.0.0.2");
      await namesBecome(page, [owner.metadata.name]);
      await page.fill("#search", "is:failed");
      await page.getByText("Try is:stalled").waitFor();
    });

    test("a log that is pasted into the search is not taken for a silent manager", async () => {
      const { page } = await open(troubled);
      await page.fill("#search", "x".repeat(20_000));
      await page.getByText(/Nothing here matches|does not answer/).waitFor();
      expect(await page.innerText("#link")).toBe("Live");
    });

    test("10,000 hosts are paged and searched", async () => {
      const { overview } = troubled.manager.engine;
      const { host, ...view } = overview.host("web-1");
      const many = names(10_000).map((name) => ({ ...view, host: { ...host, metadata: { ...host.metadata, name } } }));
      const { page, server } = await open(troubled, {
        overview: { hosts: () => many, others: () => overview.others(), accounts: () => overview.accounts() },
        hash: "#page=200",
      });
      expect([(await namesIn(page)).at(-1), await page.innerText(".pager span")]).toEqual([
        "web-10000",
        "9,951–10,000 of 10,000",
      ]);
      await page.fill("#search", "web-999");
      await rowsBecome(page, 11);
      expect((await (await fetch(`${server.url}/api/fleet`)).text()).length).toBeLessThan(20_000);
    });
  });

  describe("for every reader", () => {
    test("a command is reached and copied by keyboard", async () => {
      const { page } = await open(troubled);
      const command = "hostwright approve --provider cloud";
      const label = () => page.evaluate(() => document.activeElement.ariaLabel);
      await eventually("the button", () => press(page, "Tab").then(async () => (await label()) === `Copy ${command}`));
      await press(page, "Enter");
      await eventually("the copy", async () => (await label()) === `Copied ${command}`);
      await press(page, "/", "ControlOrMeta+v");
      await eventually("the paste", async () => (await page.inputValue("#search")) === command);
    });

    test("where a browser gives no clipboard, the command is selected", async () => {
      const prepare = (page) => page.addInitScript(() => delete Navigator.prototype.clipboard);
      const { page } = await open(troubled, { prepare });
      await page.getByRole("button", { name: "Copy hostwright retry storage-9" }).click();
      await page.getByRole("button", { name: "Selected" }).waitFor();
      expect(await selected(page)).toBe("hostwright retry storage-9");
    });

    test("a selection dragged out of the panel leaves it open, and a click outside closes it", async () => {
      const { page } = await open(troubled, { hash: "#host=storage-9" });
      const { x, y, width } = await page.locator(".verdict p").first().boundingBox();
      await page.mouse.move(x + width / 2, y + 8);
      await page.mouse.down();
      await page.mouse.move(x + 4, y + 8, { steps: 2 });
      await page.mouse.move(100, y + 8);
      await page.mouse.up();
      expect([await page.isVisible("dialog"), (await selected(page)).length > 0]).toEqual([true, true]);
      await page.mouse.click(100, y + 8);
      expect(await page.isVisible("dialog")).toBe(false);
    });

    test("it fits 390 and 320 px, live and stale", async () => {
      const { page, server } = await open(troubled);
      const misfits = () =>
        [...document.querySelectorAll("body :not(.scroller *, svg *)")]
          .filter((element) => element.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5)
          .map((element) => element.outerHTML.slice(0, 80));
      const isWhole = (code) => code.getBoundingClientRect().right <= code.parentElement.getBoundingClientRect().right;
      async function expectFit() {
        for (const width of [390, 320]) {
          await page.setViewportSize({ width, height: 700 });
          expect([await page.evaluate(misfits), await page.locator("#source code").evaluate(isWhole)]).toEqual([
            [],
            true,
          ]);
        }
      }
      await expectFit();
      await page.locator("#concerns").getByRole("link", { name: "storage-9" }).click();
      await page.waitForSelector("#detail dl");
      await server.close();
      await page.getByText(silence).waitFor();
      await expectFit();
      await press(page, "Escape");
      await expectFit();
    });

    // Playwright cannot change Firefox's colour scheme.
    test.skipIf(inFirefox)("it follows the system's theme until told otherwise", async () => {
      const { page } = await open(troubled);
      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      const light = await background();
      await page.emulateMedia({ colorScheme: "dark" });
      await eventually("the dark theme", async () => (await background()) !== light);
      await page.getByRole("button", { name: "Light theme" }).click();
      await page.reload();
      expect(await background()).toBe(light);
    });

    test("it loads, and changes its theme, where localStorage throws", async () => {
      const refuse = () =>
        Object.defineProperty(window, "localStorage", {
          get() {
            throw new DOMException("refused", "SecurityError");
          },
        });
      const { page, complaints } = await open(troubled, { prepare: (page) => page.addInitScript(refuse) });
      await page.getByRole("button", { name: "Dark theme" }).click();
      await page.waitForSelector("[data-theme=dark]");
      expect([(await namesIn(page)).length, complaints]).toEqual([50, []]);
    });

    test("axe finds no fault, in either theme, in a panel or when it is stale", async () => {
      const { page, server } = await open(project.world);
      await page.evaluate(axe.source);
      async function expectNoFault() {
        const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
        const { violations } = await page.evaluate((runOnly) => window.axe.run({ runOnly, preload: false }), tags);
        expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
      }
      await expectNoFault();
      await page.getByRole("button", { name: "Dark theme" }).click();
      await page.getByRole("link", { name: "Networking" }).click();
      const balancer = page.locator("#found").getByRole("link", { name: "loadbalancer/api" });
      await balancer.waitFor();
      await expectNoFault();
      await balancer.click();
      await page.waitForSelector(".targets li");
      await server.close();
      await page.getByText(silence).waitFor();
      await expectNoFault();
    });
  });
});

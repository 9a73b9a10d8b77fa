import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { minute } from "@hostwright/core";
import { available, eventually } from "@hostwright/lab/process";
import type { World } from "@hostwright/simulation";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { approveAll, fleet } from "../../../../packages/simulation/test/system/support.ts";
import { troubledFleet, troubledProject } from "../../test/troubled-fleet.ts";
import { serveWebPage } from "./serve.ts";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

describe.skipIf(!available(executablePath !== undefined, "Install Debian's chromium."))("in Chromium", () => {
  let browser: Browser;
  let troubled: World;
  beforeAll(async () => {
    [browser, { world: troubled }] = await Promise.all([chromium.launch({ executablePath, args }), troubledFleet()]);
  });
  afterAll(() => browser.close());

  async function open(world, { hash = "", ...options } = {}) {
    const serve = (port) =>
      serveWebPage({
        address: { host: "127.0.0.1", port },
        overview: world.manager.engine.overview,
        source: () => ({ source: "https://git.example.com/fleet.git", revision: "0123456789abcdef" }),
        now: () => world.clock.now(),
        ...options,
      });
    const server = await serve(0);
    const page = await browser.newPage();
    onTestFinished(() => page.close().then(server.close));
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith(server.url) || complaints.push(request.url()));
    await page.goto(server.url + hash);
    await page.waitForSelector("tbody a");
    return { page, server, serve, complaints };
  }

  const rowsBecome = (page, count) =>
    eventually(`${count} rows`, async () => (await page.locator("tbody tr").count()) === count);
  const focused = (page) => page.evaluate(() => document.activeElement.textContent);

  test("it shows the revision, holds, budgets and waiting certificates, and asks nobody else", async () => {
    const waiting = () => [{ cluster: "main", name: "csr-1", reason: "no address yet", since: troubled.clock.now() }];
    const { page, complaints } = await open(troubled, { certificates: { waiting } });
    const text = await page.innerText("body");
    for (const part of ["0123456789ab", "4 hosts held on cloud", "/ 3,600", "4 of 8 ready", "csr-1 in main"])
      expect(text).toContain(part);
    expect([await page.title(), complaints]).toEqual(["(2) Hostwright", []]);
  });

  test("it is searched, opened and closed by keyboard alone", async () => {
    const { page } = await open(troubled);
    await page.keyboard.type("/storage");
    await rowsBecome(page, 9);
    for (const key of ["Enter", "j", "j", "k"]) await page.keyboard.press(key);
    expect(await focused(page)).toBe("storage-1");
    for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
    expect(await page.getByRole("dialog", { name: "storage-9" }).innerText()).toMatch(/Timeline.*Enrolled/s);

    await page.keyboard.press("Escape");
    await page.waitForURL(/#q=storage$/);
    expect(await focused(page)).toBe("storage-9");
    await page.keyboard.press("Escape");
    await rowsBecome(page, 50);
  });

  test("filters and pages are links, and Back undoes them", async () => {
    const { page } = await open(troubled);
    await page.getByRole("link", { name: "Next" }).click();
    await rowsBecome(page, 19);
    await page.getByRole("link", { name: /^edge/ }).click();
    await rowsBecome(page, 14);
    await page.getByRole("link", { name: /^Working/ }).click();
    await rowsBecome(page, 4);
    expect(await page.inputValue("#search")).toBe("provider:edge is:working");
    await page.goBack();
    await rowsBecome(page, 14);
  });

  test("it follows the system's theme until told otherwise", async () => {
    const { page } = await open(troubled);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually("the dark theme", async () => (await background()) !== light);
    await page.getByRole("button", { name: "Light theme" }).click();
    await page.reload();
    expect(await background()).toBe(light);
  });

  test("it follows the fleet without a reload, keeps the focus on its host, and says when it cannot", async () => {
    const { world, simulator } = await fleet("hetznerCloud", 3);
    const { page, server, serve } = await open(world);
    await page.keyboard.press("j");
    simulator.vanish(world.host("web-3").status.serverId);
    await world.pass(5 * minute);
    await page.getByText("1 host held on hetznercloud: Vanished").waitFor();
    expect([await page.innerText("tbody a"), await focused(page)]).toEqual(["web-3", "web-1"]);

    await server.close();
    await page.getByText("No answer since").waitFor();
    await approveAll(world);
    await world.sync();
    onTestFinished((await serve(Number(new URL(server.url).port))).close);
    await page.getByText("Nothing needs a person.").waitFor();
    expect(await page.innerText("#link")).toBe("Live");
  });

  test("a provider's markup stays text", async () => {
    const markup = '<img src="x"><b>bold</b> & "more"';
    const { world, simulator } = await fleet("hetznerCloud");
    simulator.setStatus(world.host("web-1").status.serverId, markup);
    await world.pass(5 * minute);
    const { page, complaints } = await open(world, {
      hash: "#host=web-1",
      source: () => ({ source: markup, problems: [markup] }),
    });
    for (const region of ["#detail", "#source", "#concerns"]) {
      expect(await page.innerText(region)).toContain(markup);
      expect(await page.locator(`${region} :is(img, b)`).count()).toBe(0);
    }
    expect(complaints).toEqual([]);
  });

  test("a balancer's failing target leads to its host", async () => {
    const { world, ailing } = await troubledProject();
    const { page, complaints } = await open(world);
    const balancers = page.getByRole("region", { name: "Load balancers" });
    await balancers.getByText("1 of 2 targets healthy").first().waitFor();
    expect(await page.getByRole("region", { name: "Address pools" }).innerText()).toContain("2 of 2 given out");
    await balancers.getByRole("link", { name: ailing }).first().click();
    await page.getByRole("dialog", { name: ailing }).waitFor();
    expect(complaints).toEqual([]);
  });
});

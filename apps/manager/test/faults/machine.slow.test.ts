import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { available, eventually } from "@hostwright/lab/process";
import { openSqliteStore } from "@hostwright/store-sqlite";
import { beforeAll, describe, expect, test } from "vitest";
import { bundle, launch, writeFiles } from "../command.ts";
import { site } from "./site.ts";

beforeAll(() => void bundle());
// Each process that runs is ended at exit by a listener of its own.
process.setMaxListeners(0);

const oneLine = (cause) => expect.stringMatching(new RegExp(`^error: .*${cause}.*\\n$`));
const ended = async (running) => ({ status: await running.ended, stderr: running.stderr });
/** Starts the command from a shell's script, in which it is `"$@"`. */
const inShell = (script) => ({ through: ["sh", "-c", script, "sh"] });

describe.concurrent("the store", () => {
  test.for([
    ["its folder is removed", "removed or replaced", (at) => fs.rmSync(at.state, { recursive: true })],
    ["another is moved into its place", "removed or replaced", (at) => fs.renameSync(at.other, at.file)],
    ["another is copied over it", "removed or replaced|damaged", (at) => fs.copyFileSync(at.other, at.file)],
    ["it is emptied", "it is empty", (at) => fs.truncateSync(at.file)],
  ])("a manager exits with the cause when %s", async ([_what, cause, spoil], context) => {
    const { dir, state, inventory, write, host, manager } = await site(context);
    const [file, other] = [join(state, "state.db"), join(dir, "other/state.db")];
    await (await openSqliteStore(join(dir, "other"))).close();
    write(host("a"));
    const running = manager(inventory);
    await running.says('"Provisioned"');
    await eventually("rest", () => fs.statSync(`${file}-wal`).size === 0);
    spoil({ state, file, other });
    expect(await ended(running)).toEqual({ status: 1, stderr: oneLine(`state.db.*(${cause})`) });
  });

  test("so does a sync that is waiting", async (context) => {
    const { state, inventory, write, host, start, simulator, names } = await site(context);
    simulator.setInstant(false);
    write(host("a"));
    const running = start(["sync", inventory]);
    await eventually("the server", () => names().length === 1);
    fs.rmSync(state, { recursive: true });
    expect([await running.ended, running.stdout]).toEqual([1, ""]);
    expect(running.stderr).toMatch(/^error: .*state.db was removed or replaced.*\n$/m);
  });

  test("one of 0 bytes is refused by every command, and kept", async (context) => {
    const { state, inventory, write, host, command, names } = await site(context);
    write(host("a"));
    writeFiles(state, { "state.db": "" });
    const run = ["run", inventory, "--metrics-address", "0"];
    const commands = [run, ["sync", inventory], ["plan", inventory], ["status"], ["history"], ["approve", "--yes"]];
    for (const args of commands)
      expect(await command(...args)).toMatchObject({ status: 1, stderr: oneLine("it is empty.*Restore") });
    expect([fs.readdirSync(state), fs.statSync(join(state, "state.db")).size, names()]).toEqual([["state.db"], 0, []]);
  });

  test("a creation that breaks off leaves no store, and the next one works", async (context) => {
    const { state, inventory, write, start, command } = await site(context);
    write();
    const limited = start(["sync", inventory], inShell('ulimit -f 8; exec "$@"'));
    expect(await ended(limited)).toEqual({ status: 1, stderr: oneLine("file too large") });
    expect(fs.existsSync(join(state, "state.db"))).toBe(false);
    expect((await command("sync", inventory)).status).toBe(0);
  });

  const mounts = spawnSync("unshare", ["-Urm", "true"]).status === 0;
  test.skipIf(!available(mounts, "Allow user namespaces."))(
    "a full disk is one warning that says so, and work goes on when there is room",
    async (context) => {
      const { state, inventory, write, host, manager, names } = await site(context);
      write(host("a"), host("b", { state: "Absent" }));
      fs.mkdirSync(state);
      const { through } = inShell(`mount -t tmpfs -o size=4m tmpfs '${state}' && exec "$@"`);
      const running = manager(inventory, [], { through: ["unshare", "-Urm", ...through] });
      await running.says('"Provisioned"');
      const disk = `/proc/${running.child.pid}/root${state}`;
      await eventually("rest", () => fs.statSync(`${disk}/state.db-wal`).size === 0);
      expect(() => fs.writeFileSync(`${disk}/ballast`, Buffer.alloc(4 << 20))).toThrow("ENOSPC");
      write(host("a"), host("b"));
      await running.says("the disk is full");
      expect(names()).toEqual(["a"]);

      fs.rmSync(`${disk}/ballast`);
      await running.says("StoreWritable");
      await eventually("the second server", () => names().length === 2);
      expect(running.log().filter(({ level }) => level !== "info")).toMatchObject([
        { reason: "StoreUnwritable", msg: expect.stringContaining(`${state} cannot be written: the disk is full`) },
      ]);
    },
  );
});

describe.concurrent("Git", () => {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };

  /** The inventory behind Git's own HTTP server, whose answers can be held back, or stopped half way through a pack. */
  async function served(context) {
    const at = await site(context);
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", ...args], {
        cwd: at.inventory,
        env,
      });
    const server = { answers: Promise.resolve(), cutsOff: false };
    const origin = await at.listen(async (request, response) => {
      const { pathname, search } = new URL(request.url, origin);
      const cgi = {
        GIT_PROJECT_ROOT: at.dir,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: request.headers["git-protocol"],
        REQUEST_METHOD: request.method,
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        CONTENT_TYPE: request.headers["content-type"],
      };
      await server.answers;
      const child = spawn("git", ["http-backend"], { env: { ...env, ...cgi } });
      request.pipe(child.stdin.on("error", () => {}));
      const output = await buffer(child.stdout);
      const end = output.indexOf("\r\n\r\n");
      response.setHeader("content-type", /^content-type: (.*)$/im.exec(output.toString("latin1", 0, end))?.[1] ?? "");
      if (server.cutsOff && output.length > 200_000) response.write(output.subarray(end + 4, 200_000));
      else response.end(output.subarray(end + 4));
    });
    function commit(...resources) {
      at.write(...resources);
      git("init", "--quiet");
      git("add", "--all");
      git("commit", "--quiet", "--allow-empty", "--message", "Change");
      return git("rev-parse", "HEAD").toString().trim();
    }
    const cache = join(at.state, "git");
    const cached = (part) => fs.readdirSync(cache, { recursive: true }).filter((path) => path.includes(part));
    return { ...at, url: `${origin}/inventory`, server, commit, cache, cached };
  }

  test("a damaged cache is fetched anew, and authors and a base need no history", async (context) => {
    const { url, commit, host, command, cache, cached } = await served(context);
    const first = commit();
    commit(host("a"));
    expect((await command("sync", url)).status).toBe(0);
    const pack = join(cache, cached(".pack")[0]);
    const damaged = fs.readFileSync(pack).fill(7, 20, 200);
    fs.rmSync(pack);
    fs.writeFileSync(pack, damaged);
    expect(await command("sync", url)).toMatchObject({ status: 0 });
    expect((await command("history")).stdout).toContain("Ada");
    expect((await command("plan", url, "--offline", "--base", first)).stdout).toContain("1 to create");
  });

  test("a fetch that is cut off by a kill leaves nothing after the next", async (context) => {
    const { url, inventory, commit, start, command, server, cached } = await served(context);
    writeFiles(inventory, { "large.bin": randomBytes(400_000) });
    commit();
    server.cutsOff = true;
    const killed = start(["sync", url]);
    await eventually("a partial pack", () => cached("tmp_pack").length > 0);
    killed.child.kill("SIGKILL");
    await killed.ended;
    server.cutsOff = false;
    expect((await command("sync", url)).status).toBe(0);
    expect([cached("tmp_"), cached(".pack").length]).toEqual([[], 1]);
  });

  test("while the server hangs at a start, the stored revision acts, and destroys nothing", async (context) => {
    const { url, commit, host, command, manager, server, network, names } = await served(context);
    commit(host("old"));
    expect((await command("sync", url)).status).toBe(0);
    commit(host("old", { state: "Absent" }), host("new"));
    network.inject({ kind: "fail" }, { times: Infinity });
    expect((await command("sync", url, "--timeout", "1s")).status).toBe(2);
    network.clear();
    let answer;
    server.answers = new Promise((resolve) => (answer = resolve));

    const running = manager(url, ["--log-level", "debug"]);
    await running.says('"outcome":"waiting","msg":"delete"');
    await eventually("the new server", () => names().includes("new"));
    expect([names(), running.stdout.includes("BadRevision")]).toEqual([["old", "new"], false]);
    answer();
    await eventually("the old server to go", () => !names().includes("old"));
  });
});

describe.concurrent("output", () => {
  test.for([["crds"], ["--help"]])("that is full is one line: %s", async (args) => {
    expect(await ended(launch(args, inShell('exec "$@" >/dev/full')))).toEqual({
      status: 1,
      stderr: "error: cannot write to standard output: no space left on device\n",
    });
  });

  test("that is cut short in a file is no success", async (context) => {
    const { dir } = await site(context);
    const running = launch(["schema"], inShell(`ulimit -f 8; exec "$@" >'${dir}/schema.json'`));
    expect(await ended(running)).toEqual({ status: 1, stderr: oneLine("file too large") });
  });

  test.for([
    ["full", inShell('exec "$@" >/dev/full'), 1],
    ["closed", {}, 0],
  ])("that is %s does not stop a manager", async ([_what, options, status], context) => {
    const { inventory, write, host, manager, names } = await site(context);
    write(host("a"));
    const running = manager(inventory, [], options);
    running.child.stdout.destroy();
    await eventually("the server", () => names().length === 1);
    running.child.kill();
    expect(await ended(running)).toEqual({ status, stderr: expect.stringMatching(/^\w+: .*standard output.*\n$/) });
  });

  test("of errors that is full changes no outcome", async (context) => {
    const { start } = await site(context);
    const running = start(["status", "-o", "json"], inShell('exec "$@" 2>/dev/full'));
    expect([await running.ended, JSON.parse(running.stdout).items]).toEqual([0, []]);
  });

  test.for(["throw new Error('a\\nb')", "Promise.reject(new Error('a b'))"])(
    "of an error that nothing catches is one line: %s",
    async (defect, context) => {
      const { dir, inventory, write, manager } = await site(context);
      write();
      writeFiles(dir, { "defect.cjs": `process.on("SIGUSR2", () => { ${defect} });` });
      const running = manager(inventory, [], { env: { NODE_OPTIONS: `--require ${dir}/defect.cjs` } });
      await running.says("Started");
      running.child.kill("SIGUSR2");
      expect(await ended(running)).toEqual({ status: 1, stderr: oneLine("internal error: a b") });
    },
  );
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { eventually } from "@hostwright/lab/process";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { bundle, writeFiles } from "../command.ts";
import { runningSite } from "../real/running.ts";
import { site } from "./site.ts";

beforeAll(() => void bundle());
// Each process that runs is ended at exit by a listener of its own.
process.setMaxListeners(0);

/** Changes the text of each of the vendor's replies. */
function rewrite(network, change) {
  const send = async (request, pass) => {
    const exchange = await pass(request);
    return { ...exchange, response: { ...exchange.response, body: change(exchange.response.body, request) } };
  };
  network.inject({ kind: "custom", send }, { times: Infinity });
}

async function receiver({ listen, secrets }) {
  const bodies = [];
  const url = await listen(async (request, response) => {
    bodies.push(await text(request));
    response.end();
  });
  writeFiles(secrets, { "notify/url": url });
  return bodies;
}

/** What each command that shows the fleet prints. */
async function outputs({ command, inventory }, more = []) {
  const commands = [["status", "-o", "wide"], ["explain", "a"], ["history"], ["plan", inventory], ...more];
  const results = await Promise.all(commands.map((args) => command(...args)));
  return results.map(({ stdout, stderr }) => stdout + stderr);
}

test.concurrent("what a vendor quotes of secret user data is shown and stored nowhere", async (context) => {
  const at = await site(context);
  const { network, secrets, state, inventory, write, host, manager, command } = at;
  const line = '  - echo "DATABASE=postgres://app:Xq7/lemon-curd@db" >> /etc/app.env';
  const userData = `#cloud-config\nruncmd:\n${line}\n`;
  writeFiles(secrets, { "boot/value": userData, "word/value": "swordfish\n" });
  const encoded = btoa(userData).slice(41, 99);
  const quotes = `${line.slice(0, 48)}… or ${JSON.stringify(line)} or ${encoded} or swordfish`;
  const hosts = [
    host("a", { userData: { secretRef: { name: "boot" } } }),
    host("b", { userData: { inline: "#!/bin/sh\nlogin @@hostwright.secret.word.value@@\n" } }),
  ];
  write(...hosts);
  expect((await command("sync", inventory)).status).toBe(0);

  // A process that has sent no user data meets it in a listing, and then in a refusal.
  const failed = `"status":"ERROR","fault":${JSON.stringify({ code: 500, message: `Bad line ${quotes}` })}`;
  const refusal = JSON.stringify({ badRequest: { code: 400, message: `Invalid input ${quotes}` } });
  const notices = await receiver(at);
  network.inject(
    { kind: "fail", status: 400, body: refusal },
    { when: ({ method, url }) => method === "POST" && url.endsWith("/servers"), times: Infinity },
  );
  rewrite(network, (body, { url }) => (url.includes("/servers") ? body.replaceAll('"status":"ACTIVE"', failed) : body));
  write(...hosts, host("c", hosts[0].spec));
  const running = manager(inventory, ["--notify-secret", "notify"]);
  await Promise.all([running.says("Bad line"), running.says("Invalid input")]);
  const page = /web page at (http:\/\/[\d.]+:\d+)/.exec(running.stdout)[1];
  const fleet = await (await fetch(`${page}/api/fleet`)).text();
  await eventually("the stored fault", async () => (await command("explain", "a")).stdout.includes("Bad line"));
  running.child.kill();
  await running.ended;

  const stored = readdirSync(state).map((name) => readFileSync(join(state, name), "latin1"));
  const all = [running.stdout, fleet, ...notices, ...stored, ...(await outputs(at))].join("\n");
  for (const said of ["Bad line", "Invalid input"]) expect(all).toContain(`${said} [redacted]… or`);
  for (const part of ["lemon", "Xq7", "swordfish", encoded.slice(8, 24)]) expect(all).not.toContain(part);
});

test.concurrent("nor is a quote in the history of an Ironic node", async (context) => {
  const at = await runningSite(context, "ironic", { overwriteUntil: "2999-01-01" });
  writeFiles(at.secrets, { "boot/value": "#cloud-config\npassword: swordfish\n" });
  at.simulator.failNext("install", Infinity);
  rewrite(at.network, (body) =>
    body
      .replace(/"last_error":"(\\.|[^"])*"/g, '"last_error":null')
      .replaceAll('"event":"', '"event":"Bad line password: swordfish. '),
  );
  at.write(at.host("a", { userData: { secretRef: { name: "boot" } } }));
  const running = at.run();
  await eventually("the fault", () => running.stdout.includes("Bad line"));
  running.child.kill();
  await running.ended;
  const stored = readFileSync(join(at.dir, "state", "state.db"), "latin1");
  for (const text of [running.stdout, stored]) expect(/Bad line (\S+ \S+)/.exec(text)[1]).toMatch(/^\[redacted\]/);
});

test.concurrent("controls in a mark, a name or a message reach no output", async (context) => {
  const at = await site(context);
  const { network, inventory, write, host, command, manager, simulator } = at;
  write(host("a"), host("ghost"));
  expect((await command("sync", inventory)).status).toBe(0);
  write(host("a"));
  expect((await command("sync", inventory)).status).toBe(0);
  simulator.addStranger("ghost");

  const hostile = "x\x1b[2J\x1b[31m\x9b1A\u202e\u2066\u2028\r\nFORGED\n```\n<img src=x>";
  const inJson = JSON.stringify(hostile).slice(1, -1);
  const failed = `"status":"ERROR","fault":{"code":500,"message":"Broken ${inJson}"}`;
  rewrite(network, (body, { url }) =>
    url.includes("/servers") ? body.replaceAll("ghost", inJson).replaceAll('"status":"ACTIVE"', failed) : body,
  );
  const running = manager(inventory);
  await running.says("Broken");
  running.child.kill();
  await running.ended;
  const synced = await command("sync", inventory, "--timeout", "1s");
  const formats = [
    ["import", inventory],
    ["plan", inventory, "-o", "markdown"],
    ["status", "-o", "json"],
    ["status", "-o", "yaml"],
  ];
  const shown = await outputs(at, formats);
  const [markdown, json, yaml] = shown.slice(-3);
  expect(synced.stdout).toContain("FORGED");
  for (const output of [running.stdout, synced.stdout, synced.stderr, ...shown])
    expect(output).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}\u2028]|^FORGED/mu);
  expect(markdown.replace(/^```diff\n.*?\n```$/ms, "")).not.toMatch(/FORGED|<img|```/);
  // A program still reads the very data.
  expect(JSON.stringify(JSON.parse(json))).toContain("1A\u202e\u2066");
  expect(parse(yaml)).toEqual(JSON.parse(json));
});

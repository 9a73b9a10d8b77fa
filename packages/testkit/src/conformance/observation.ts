import assert from "node:assert/strict";
import { canonical, type Listing } from "@hostwright/core";
import type { FaultClass, Result } from "@hostwright/errors";
import type { Injection, Interceptor } from "../fault-injector.ts";
import { simulatedOrigin, unwrap } from "../rig.ts";
import { always, type Case, isCloud, minute, type World } from "./world.ts";

const json = { "content-type": "application/json" };

/** Answers that do not come from the vendor. */
export const strangers: Readonly<Record<string, Injection>> = {
  "a proxy's HTML 404": { kind: "proxy", status: 404 },
  "a proxy's HTML 200": { kind: "proxy", status: 200 },
  "a proxy's HTML 502": { kind: "proxy", status: 502 },
  "a gateway's JSON 404": { kind: "fail", status: 404, headers: json, body: '{"message":"no route matched"}' },
  "a gateway's JSON 200": { kind: "fail", status: 200, headers: json, body: '{"status":"maintenance"}' },
  "an empty 200": { kind: "fail", status: 200 },
  "a refused connection": { kind: "unsent" },
};

export function classOf(result: Result<unknown>): FaultClass | string {
  return result.ok ? `no fault: ${JSON.stringify(result.value)}` : result.fault.class;
}

function assertWholeOrFault(result: Result<Listing>, ids: readonly string[], when: string): void {
  assert.notEqual(classOf(result), "Credentials", when);
  if (!result.ok) return;
  const listed = result.value.servers.map(({ id }) => id);
  assert.deepEqual(
    ids.filter((id) => !listed.includes(id)),
    [],
    `the listing is short ${when}`,
  );
}

/** Five servers in pages of two, and the number of requests that listing them takes. */
async function paged(world: World): Promise<{ ids: string[]; requests: number }> {
  const ids = await world.fleet(5);
  world.simulator.limitPages(2);
  const before = world.rig.faults.count();
  const { servers } = unwrap(await world.rig.session.list());
  assert.deepEqual(servers.map(({ id }) => id).sort(), ids.toSorted(), "the pages do not add up to the account");
  return { ids, requests: world.rig.faults.count() - before };
}

export const observationCases: readonly Case[] = [
  {
    name: "a page that fails never gives a short listing",
    async run(world) {
      const { ids, requests } = await paged(world);
      for (const [what, injection] of Object.entries(strangers)) {
        for (let call = 1; call <= requests; call++) {
          world.rig.faults.inject(injection, { call });
          assertWholeOrFault(await world.rig.session.list(), ids, `after ${what} at request ${call}`);
          world.rig.faults.clear();
        }
      }
    },
  },
  {
    name: "a server that is deleted during a listing neither fails it nor hides another",
    async run(world, another) {
      const { requests } = await paged(world);
      // A vendor may list the oldest first or the newest, and may go on from the last server of a page.
      for (const position of [0, 1, 3, 4]) {
        for (let call = 1; call <= requests; call++) {
          const shifting = await another();
          const { ids } = await paged(shifting);
          const [victim = ""] = ids.splice(position, 1);
          const send: Interceptor = (request, pass) => {
            shifting.simulator.vanish(victim);
            return pass(request);
          };
          shifting.rig.faults.inject({ kind: "custom", send }, { call });
          const listing = await shifting.rig.session.list();
          assert.ok(listing.ok, `the listing fails after a removal at request ${call}: ${JSON.stringify(listing)}`);
          assertWholeOrFault(listing, ids, `after a removal at request ${call}`);
        }
      }
    },
  },
  ...Object.entries(strangers).map(
    ([what, injection]): Case => ({
      name: `${what} is neither an empty account nor a missing server`,
      async run(world) {
        const { server } = await world.running();
        const { session, faults } = world.rig;
        faults.inject(injection, always);
        assert.equal(classOf(await session.list()), "Transient");
        assert.equal(classOf(await session.read(server.id)), "Transient");
        faults.clear();
        assert.equal(unwrap(await session.read(server.id)).kind, "present");
      },
    }),
  ),
  {
    name: "a proxy's 404 is not a finished delete",
    applies: isCloud,
    async run(world) {
      const { host, server } = await world.running();
      world.rig.faults.inject({ kind: "proxy", status: 404 }, always);
      assert.equal((await world.rig.cloud.delete(world.rig.serverTask(host, server))).kind, "failed");
    },
  },
  {
    name: "a server that a lagging listing lacks can be read by id",
    applies: isCloud,
    async run(world) {
      const { rig } = world;
      world.simulator.lagListings(45_000);
      const host = world.host(1);
      assert.equal((await rig.create(host)).kind, "accepted");
      assert.equal((await rig.read(host.serverId ?? "")).kind, "present");
      const listed = await rig.find(host);
      assert.ok(listed || !world.provider.consistentListing, "`consistentListing` is set, and the listing lags");
      await rig.wait(minute);
      assert.equal((await rig.find(host))?.mark?.token, host.token);
    },
  },
  {
    name: "a server that vanished is gone",
    async run(world) {
      const { host, server } = await world.running();
      world.simulator.vanish(server.id);
      assert.equal(await world.rig.find(host), undefined);
      assert.equal((await world.rig.read(server.id)).kind, "gone");
    },
  },
  {
    name: "throttling is RateLimited, and passes",
    async run(world) {
      const { server } = await world.running();
      const { session } = world.rig;
      world.simulator.throttle(5 * minute);
      assert.equal(classOf(await session.list()), "RateLimited");
      assert.equal(classOf(await session.read(server.id)), "RateLimited");
      await world.rig.wait(61 * minute);
      assert.equal(unwrap(await session.list()).servers.length, 1);
    },
  },
  {
    name: "a revoked credential is Credentials, and a new one sees the same account",
    async run(world) {
      const { server } = await world.running();
      const { session } = world.rig;
      const { accountId } = unwrap(await session.list());
      world.simulator.revoke();
      // A session that holds a token may need one refusal to learn that it has to log in again.
      assert.match(classOf(await session.read(server.id)), /^(Credentials|Transient)$/);
      assert.equal(classOf(await session.list()), "Credentials");
      await world.rig.wait(world.provider.lockoutMs ?? minute);
      const listing = unwrap(await (await world.connect()).session.list());
      assert.deepEqual([listing.accountId, listing.servers.map(({ id }) => id)], [accountId, [server.id]]);
    },
  },
  {
    name: "another project's credential is told apart",
    async run(world) {
      const { server } = await world.running();
      const { provider, simulator } = world;
      const [ours, theirs] = [simulator.secret(simulatedOrigin), simulator.secret(simulatedOrigin, "other")];
      const ourId = unwrap(await world.rig.session.list()).accountId;
      const listing = unwrap(await (await world.connect({ secret: theirs })).session.list());
      assert.ok(!listing.servers.some(({ id }) => id === server.id), "another project lists our server");
      if (ourId !== undefined) assert.notEqual(listing.accountId ?? ourId, ourId, "both projects have one accountId");
      const [ourKey, theirKey] = [ours, theirs].map((secret) => provider.credentialOf?.(secret) ?? canonical(secret));
      assert.notEqual(ourKey, theirKey, "both credentials have one identity");
    },
  },
  {
    name: "an unknown status is busy, and is forgotten when it passes",
    async run(world) {
      const { host, server } = await world.running();
      const { rig } = world;
      world.simulator.setStatus(server.id, "defragmenting");
      const shown = await rig.find(host);
      assert.equal(shown?.state, "busy");
      assert.match(shown.status, /defragmenting/i);
      if (world.provider.kind === "physical") {
        const refuse = ({ kind }: { kind: string }): never => {
          throw Object.assign(new Error(`the move in an unknown status is ${kind}`), { kind });
        };
        await assert.rejects(rig.pursue(host, "wipe", { onMove: refuse }), { kind: /^(wait|blocked)$/ });
      }
      world.simulator.setStatus(server.id, undefined);
      assert.equal((await rig.find(host))?.state, "settled");
    },
  },
];

import assert from "node:assert/strict";
import type { Gate, Outcome } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import type { Injection, Interceptor } from "../fault-injector.ts";
import type { Rig } from "../rig.ts";
import { assertNothingLeft, assertRunning } from "./lifecycle.ts";
import { echoing } from "./secrecy.ts";
import { always, type Case, creates, isWrite, minute, type World } from "./world.ts";

export const refusal = fault("Transient", "gate", "this manager does not hold the lease");
export const mishaps: readonly Injection[] = [{ kind: "lost" }, { kind: "unsent" }, { kind: "proxy", status: 502 }];

/** Calls every method that writes. */
async function tour(world: World, rig: Rig): Promise<void> {
  const host = world.host(1);
  await rig.provision(host, world.watching({ tolerate: 3 }));
  await rig.act(host, (task) => rig.session.reboot(task));
  await rig.wait(15 * minute);
  for (const powered of [false, true]) {
    await rig.act(host, (task) => rig.session.power(task, powered));
    await rig.wait(15 * minute);
  }
  await rig.act(host, (task) => rig.session.unmark(task));
  await rig.converge(host);
  const { rebuild } = rig.provider.kind === "cloud" ? rig.cloud : {};
  if (rebuild) await rig.act(host, rebuild);
  await rig.wait(30 * minute);
  await rig.destroy(host, world.watching({ tolerate: 3 }));
}

/** One create with one spoilt request. Says whether a server was made although the outcome was a failure. */
async function createThrough(world: World, injection: Injection, call: number): Promise<boolean> {
  const { rig } = world;
  const host = world.host(1);
  rig.faults.inject(injection, { call });
  const outcome = await rig.create(host);
  rig.faults.clear();
  await rig.wait(minute);
  const made = (await rig.list()).filter(({ mark }) => mark?.token === host.token);
  const story = `after "${injection.kind}" at request ${call}, the outcome is ${JSON.stringify(outcome)}`;
  assert.equal((await rig.list()).length, made.length, `a server lacks the token: ${story}`);
  if (outcome.kind === "accepted")
    assert.deepEqual(
      made.map(({ id }) => id),
      [outcome.server?.id],
      story,
    );
  else if (made.length > 0) assert.ok(outcome.kind === "failed" && outcome.fault.class === "OutcomeUnknown", story);
  assert.ok(made.length <= 1, `two servers were made: ${story}`);
  return outcome.kind === "failed" && made.length > 0;
}

export const writeCases: readonly Case[] = [
  {
    name: "a create whose reply is lost is OutcomeUnknown, and its server is listed with the token",
    applies: creates,
    async run(world, another) {
      assert.equal((await world.rig.create(world.host(1))).kind, "accepted");
      let unknown = 0;
      for (const injection of mishaps) {
        for (let call = 1; call <= world.rig.faults.count(); call++) {
          if (await createThrough(await another(), injection, call)) unknown++;
        }
      }
      assert.ok(unknown > 0, "no lost reply gave OutcomeUnknown, so `create` hides it or tries again");
    },
  },
  {
    name: "a create that is throttled makes no server",
    applies: creates,
    async run(world) {
      await world.fleet(1);
      world.simulator.throttle(minute);
      const outcome = await world.rig.create(world.host(2));
      assert.equal(outcome.kind === "failed" && outcome.fault.class, "RateLimited");
      await world.rig.wait(61 * minute);
      assert.equal((await world.rig.list()).length, 1);
    },
  },
  {
    name: "a create honours its deadline",
    applies: creates,
    async run(world) {
      const { rig, clock } = world;
      const host = world.host(1);
      assert.equal((await rig.create(host, { deadline: clock.now() })).kind, "failed");
      await rig.wait(minute);
      assert.deepEqual(await rig.list(), [], "a server was made after the deadline");
      assert.equal((await rig.create(host, { deadline: clock.now() + 5000 })).kind, "accepted");
      const sent = rig.faults.requests.findLast(
        ({ method, body }) => method === "POST" && body?.includes(host.token ?? ""),
      );
      assert.ok(sent, "no request carried the token");
      assert.ok(sent.timeoutMs <= 5000, `the request may take ${sent.timeoutMs} ms`);
    },
  },
  ...mishaps.map(
    (injection): Case => ({
      name: `a host's life goes on when any one write meets "${injection.kind}"`,
      async run(first, another) {
        await first.rig.destroy((await first.running()).host, first.watching());
        for (let call = 1; call <= first.rig.faults.count(isWrite); call++) {
          const world = await another();
          const host = world.host(1);
          world.rig.faults.inject(injection, { when: isWrite, call });
          await world.rig.provision(host, world.watching({ tolerate: 2 }));
          await assertRunning(world, host);
          await world.rig.destroy(host, world.watching({ tolerate: 2 }));
          await assertNothingLeft(world, host);
        }
      },
    }),
  ),
  {
    name: "no write gets past a refusing gate",
    async run(world) {
      let refusals: number | undefined;
      const admit: Gate["admit"] = ({ write }) => {
        if (!write || refusals === undefined) return undefined;
        refusals++;
        return refusal;
      };
      // Each call is first made before a shut gate, and again before an open one if it was refused.
      world.around = async (method, call) => {
        const before = world.simulator.deeds.length;
        refusals = 0;
        const result = await call();
        const refused = refusals > 0;
        refusals = undefined;
        const deeds = world.simulator.deeds.slice(before).map(({ kind }) => kind);
        assert.deepEqual(deeds, [], `\`${method}\` wrote although the gate refuses writes`);
        if (!refused) return result;
        assert.doesNotMatch(method, /^(list|read|describe|verify)$/, "reading must work in Observe mode");
        const outcome = result as Outcome;
        assert.equal(outcome.kind === "failed" && outcome.fault.class, refusal.class, `\`${method}\` hid the refusal`);
        return call();
      };
      await tour(world, await world.connect({ gate: { admit, report: () => undefined } }));
    },
  },
  {
    name: "every request asks the gate",
    async run(world) {
      let admitted = 0;
      const rig = await world.connect({ gate: { admit: () => void admitted++, report: () => undefined } });
      const send: Interceptor = (request, pass) => {
        assert.ok(admitted-- > 0, `${request.method} ${request.url} did not ask the gate`);
        return pass(request);
      };
      rig.faults.inject({ kind: "custom", send }, always);
      await tour(world, rig);
    },
  },
  {
    name: "an error that quotes a request gives no secret away",
    async run(first, another) {
      await first.running();
      assert.ok(first.credentials().length > 0, "the simulator's secret has no token, password or key to look for");
      const writes = first.rig.faults.count(isWrite);
      const replies = [];
      for (const spoil of [() => first.simulator.throttle(minute), () => first.simulator.revoke()]) {
        spoil();
        await first.rig.session.list();
        const { exchange } = first.rig.faults.requests.at(-1) ?? {};
        assert.equal(exchange?.kind, "answered");
        replies.push(exchange.response);
        await first.rig.wait(61 * minute);
      }
      for (const reply of replies) {
        for (let call = 1; call <= writes; call++) {
          const world = await another();
          const send: Interceptor = async (request) => ({
            kind: "answered",
            response: echoing(reply, request, world.credentials()),
          });
          world.rig.faults.inject({ kind: "custom", send }, { when: isWrite, call });
          // It may well fail. What counts is what it showed, which the world looks through as it closes.
          await Promise.allSettled([world.running()]);
        }
      }
    },
  },
];

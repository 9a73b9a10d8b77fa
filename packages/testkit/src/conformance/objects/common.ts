import assert from "node:assert/strict";
import { type Gate, type ObjectKind, type ObjectOutcome, objectKinds, sameMark } from "@hostwright/core";
import { unwrap } from "../../rig.ts";
import type { RigObject } from "../../rig-object.ts";
import { schemaProblems } from "../declaration.ts";
import { classOf, strangers } from "../observation.ts";
import { always, type Case, isWrite, minute, type World } from "../world.ts";
import { mishaps, refusal } from "../writes.ts";
import { about, additions, controls, made, sample } from "./samples.ts";

/** Makes and deletes an object, and sees that there was one of it and that nothing is left. */
async function live(
  world: World,
  object: RigObject & { needs: RigObject[] },
  between?: () => Promise<void>,
): Promise<void> {
  const added = additions(world, object.kind);
  const { id } = await object.converge(between);
  assert.deepEqual(added(), [id], "there is not exactly one");
  await object.destroy(between);
  assert.deepEqual(added(), [], "it is read as gone, and exists");
  for (const needed of object.needs) await needed.destroy();
  assert.deepEqual(world.simulator.leftovers(), [], "a part of it is left");
}

function lifeCases(kind: ObjectKind): Case[] {
  return [
    about(kind, "the schema is closed and described, and the simulator's block passes `check`", async (world) => {
      const { declared, subject, needs } = await sample(world, kind);
      assert.deepEqual(declared.schema ? [...schemaProblems(declared.schema, kind)] : [], []);
      assert.deepEqual(declared.check?.(subject.spec, subject.block) ?? [], []);
      const used = (declared.uses?.(subject.block) ?? []).map(({ kind, name }) => [kind, name]);
      assert.deepEqual(
        used,
        needs.map(({ kind, name }) => [kind, name]),
        "`uses` does not give what the block names",
      );
    }),
    about(kind, "a new session finds it by its mark in one request, with nothing to do", async (world) => {
      const object = await made(world, kind);
      await world.rig.wait(30 * minute);
      const rig = await world.connect();
      const { id } = object;
      Object.assign(object, { rig, id: undefined });
      const found = (await object.find()) ?? assert.fail("it is not listed with its mark");
      assert.deepEqual([found.id, found.mark, found.state, found.usedBy], [id, object.mark, "settled", []]);
      assert.deepEqual([object.edits(found), object.declared.diff(object.subject, found)], [[], []]);
      // The first listing may have had to log in.
      const before = rig.faults.count();
      await object.find();
      assert.equal(rig.faults.count() - before, 1, "a listing at rest takes more than one request");
    }),
    about(kind, "it is made and deleted although the session ends after every call", async (world) => {
      const object = await sample(world, kind);
      await live(world, object, async () => {
        object.rig = await world.connect();
      });
    }),
    about(kind, "one that vanished is gone, and its delete is no failure", async (world) => {
      const object = await sample(world, kind);
      const shown = await object.converge();
      controls(world).vanish(kind, shown.id);
      assert.deepEqual([await object.find(), await object.read()], [undefined, undefined]);
      assert.equal((await object.session.delete(object.task(shown))).kind, "accepted");
    }),
  ];
}

function observationCases(kind: ObjectKind): Case[] {
  return [
    about(
      kind,
      "an answer that is not the vendor's is neither an empty account nor a missing object",
      async (world) => {
        const { session, id = "" } = await made(world, kind);
        for (const [what, injection] of Object.entries(strangers)) {
          world.rig.faults.inject(injection, always);
          assert.deepEqual(
            [classOf(await session.list()), classOf(await session.read(id))],
            ["Transient", "Transient"],
            what,
          );
          world.rig.faults.clear();
        }
      },
    ),
    about(kind, "a page that fails never gives a short listing", async (world) => {
      const { session } = await sample(world, kind);
      const ids = [..."abcde"].map((name) => controls(world).addStranger(kind, name));
      world.simulator.limitPages(2);
      const { faults } = world.rig;
      const lacking = (listed: readonly { id: string }[]): string[] =>
        ids.filter((id) => !listed.some((it) => it.id === id));
      const before = faults.count();
      assert.deepEqual(lacking(unwrap(await session.list())), [], "the pages do not add up to the account");
      for (let call = faults.count() - before; call >= 1; call--) {
        faults.inject({ kind: "proxy", status: 404 }, { call });
        const result = await session.list();
        faults.clear();
        if (result.ok) assert.deepEqual(lacking(result.value), [], `the listing is short after request ${call} failed`);
      }
    }),
    about(kind, "one that a lagging listing lacks can be read by id, with its mark", async (world) => {
      const object = await sample(world, kind);
      world.simulator.lagListings(45_000);
      assert.equal((await object.create()).kind, "accepted");
      assert.ok(sameMark((await object.read())?.mark, object.mark), "the create request did not carry the mark");
    }),
  ];
}

function writeCases(kind: ObjectKind): Case[] {
  return [
    about(kind, "a create whose reply is lost is OutcomeUnknown, and is listed with its token", async (world) => {
      const object = await sample(world, kind);
      await object.find();
      world.rig.faults.inject({ kind: "lost" }, { when: isWrite });
      const outcome = await object.create();
      assert.equal(outcome.kind === "failed" && outcome.fault.class, "OutcomeUnknown");
      await world.rig.wait(minute);
      assert.equal((await object.find())?.mark?.token, object.token);
    }),
    about(kind, "a create honours its deadline", async (world) => {
      const object = await sample(world, kind);
      const added = additions(world, kind);
      assert.equal((await object.create(world.clock.now())).kind, "failed");
      assert.deepEqual(added(), [], "it was made after the deadline");
    }),
    about(kind, "a fault at any one write leaves no duplicate and no leak", async (first, another) => {
      const clean = await sample(first, kind);
      const before = first.rig.faults.count(isWrite);
      await live(first, clean);
      for (const injection of mishaps) {
        for (let call = first.rig.faults.count(isWrite) - before; call >= 1; call--) {
          const world = await another();
          const object = await sample(world, kind);
          world.rig.faults.inject(injection, { when: isWrite, call });
          await live(world, object);
        }
      }
    }),
    about(kind, "a refusing gate stops no read, and is not hidden", async (world) => {
      const object = await sample(world, kind);
      let [shut, refusals] = [false, 0];
      const admit: Gate["admit"] = ({ write }) => {
        if (!write || !shut) return undefined;
        refusals++;
        return refusal;
      };
      object.rig = await world.connect({ gate: { admit, report: () => undefined } });
      // Each call is first made before a shut gate, and again before an open one if it was refused.
      world.around = async (method, call) => {
        const before = refusals;
        shut = true;
        const result = await call();
        shut = false;
        if (refusals === before) return result;
        assert.doesNotMatch(method, /^(list|read|describe)$/, "reading must work in Observe mode");
        const outcome = result as ObjectOutcome;
        assert.equal(outcome.kind === "failed" && outcome.fault.class, refusal.class, `\`${method}\` hid the refusal`);
        return call();
      };
      await live(world, object);
      assert.ok(refusals >= 2, "a create or a delete did not ask the gate");
    }),
  ];
}

function ownershipCases(kind: ObjectKind): Case[] {
  return [
    about(kind, "it is marked anew", async (world) => {
      const object = await made(world, kind);
      const { id } = object;
      for (const removal of ["delete.0mywx7vk0", undefined]) {
        object.removal = removal;
        const marked = await object.converge();
        assert.deepEqual([marked.id, marked.mark], [id, object.mark]);
      }
    }),
    about(kind, "a stranger's has no mark, and is adopted as `describe` gives it", async (world) => {
      const object = await sample(world, kind);
      object.id = controls(world).addStranger(kind, "theirs");
      const theirs = (await object.read()) ?? assert.fail("it cannot be read");
      assert.equal(theirs.mark, undefined);
      const described = unwrap((await object.session.describe?.(theirs)) ?? assert.fail("there is no `describe`"));
      const rules = kind === "HostFirewall" && { rules: [] };
      Object.assign(object, {
        spec: { ...described.spec, ...rules },
        block: described.block ?? {},
        ids: {},
        adopted: true,
      });
      assert.deepEqual(object.declared.check?.(object.subject.spec, object.block) ?? [], []);
      assert.deepEqual(object.declared.diff(object.subject, theirs), []);
      const ours = await object.converge();
      assert.deepEqual(object.declared.diff(object.subject, ours), []);
      assert.deepEqual(
        [ours.id, ours.name, ours.ports, ours.addresses],
        [theirs.id, theirs.name, theirs.ports, theirs.addresses],
      );
    }),
  ];
}

export const commonCases: readonly Case[] = objectKinds.flatMap((kind) => [
  ...lifeCases(kind),
  ...observationCases(kind),
  ...writeCases(kind),
  // A placement group's mark never changes, and none is adopted.
  ...(kind === "HostPlacementGroup" ? [] : ownershipCases(kind)),
]);

import assert from "node:assert/strict";
import { type Provider, sameData } from "@hostwright/core";
import { simulatedOrigin } from "../rig.ts";
import type { Case } from "./world.ts";

interface Schema {
  readonly type?: string;
  readonly description?: string;
  readonly title?: string;
  readonly pattern?: string;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
}

/** What would keep a schema from becoming a structural CRD schema with readable errors. */
export function* schemaProblems(schema: Schema, path: string): Iterable<string> {
  for (const keyword of ["default", "oneOf", "allOf", "not", "$ref"]) {
    if (keyword in schema) yield `${path} has "${keyword}"`;
  }
  if (schema.anyOf && !sameData(schema.anyOf, [{ type: "integer" }, { type: "string" }])) yield `${path} is a union`;
  if (schema.pattern && !schema.title) yield `${path} has a pattern and no title`;
  if (schema.properties && schema.additionalProperties !== false) yield `${path} takes unknown fields`;
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    if (!field.description) yield `${path}.${name} has no description`;
    yield* schemaProblems(field, `${path}.${name}`);
  }
  if (schema.items) yield* schemaProblems(schema.items, `${path}[]`);
  if (typeof schema.additionalProperties === "object") yield* schemaProblems(schema.additionalProperties, `${path}.*`);
}

/** The fields that a block lacks or should not have, and what `check` finds. */
export function blockProblems(provider: Provider, block: object, installs: boolean): string[] {
  const { properties = {}, required = [] } = provider.schema as Schema;
  const common = { provider: "rig", [provider.type]: block };
  const written = Object.entries(block).flatMap(([field, value]) => (value === undefined ? [] : [field]));
  return [
    ...required.filter((field) => !written.includes(field)).map((field) => `${field} is missing`),
    ...written.filter((field) => !(field in properties)).map((field) => `${field} is not in the schema`),
    ...(provider.check?.(provider.normalize?.(block) ?? block, { installs, common }) ?? []).map(
      ({ path, message }) => `${path.join(".")}: ${message}`,
    ),
  ];
}

export const declarationCases: readonly Case[] = [
  {
    name: "the schemas are closed, described and structural",
    async run({ provider }) {
      assert.match(provider.type, /^[a-z][a-zA-Z0-9]*$/);
      const settings = provider.settingsSchema ? [...schemaProblems(provider.settingsSchema, "settings")] : [];
      assert.deepEqual([...schemaProblems(provider.schema, provider.type), ...settings], []);
    },
  },
  {
    name: "`fields` covers the schema",
    async run({ provider, rig }) {
      const names = Object.keys(provider.schema.properties);
      assert.deepEqual(Object.keys(provider.fields).sort(), names.toSorted());
      for (const name of provider.kind === "cloud" ? [provider.locationField] : provider.poolFields) {
        assert.ok(names.includes(name), `${name} is not in the schema`);
      }
      if (provider.kind === "physical") {
        assert.equal(Boolean(rig.physical.create), provider.enrols, "`enrols` says whether there is a `create`");
        assert.ok(provider.enrols || provider.locate, "without enrolment, only `locate` can find a machine");
      } else if ([provider.bootDataEffect, ...Object.values(provider.fields)].includes("rebuild")) {
        assert.ok(rig.cloud.rebuild, "a field's effect is `rebuild`, and the session has no such method");
      }
    },
  },
  {
    name: "`example` and the simulator's blocks pass `check`",
    async run({ provider, simulator }) {
      for (const block of [provider.example, simulator.hostBlock(1), simulator.hostBlock(2, "second")]) {
        assert.deepEqual(blockProblems(provider, block, true), []);
        const normal = provider.normalize?.(block) ?? block;
        assert.deepEqual(provider.normalize?.(normal) ?? normal, normal, "normalizing twice changes the block");
        if (provider.kind === "cloud") assert.ok(provider.placements(normal).length > 0, "there is no placement");
        else assert.ok(provider.wipeScope(normal, undefined), "`wipeScope` is empty");
      }
    },
  },
  {
    name: "two machines have different identities",
    applies: ({ kind }) => kind === "physical",
    async run(world) {
      const [first = [], second = []] = [1, 2].map((n) =>
        world.provider.identities?.(world.host(n).subject.spec).map(({ value }) => value),
      );
      assert.ok(first.length > 0, "nothing keeps two Hosts from naming one machine");
      assert.ok(!first.some((value) => second.includes(value)), "two machines share an identity");
    },
  },
  {
    name: "`connect` makes no request, and refuses a secret that lacks a key",
    async run(world) {
      assert.equal(world.rig.faults.count(), 0, "`connect` made a request");
      const secret = world.simulator.secret(simulatedOrigin);
      const declared = world.provider.secretKeys.map(({ key }) => key);
      for (const key of Object.keys(secret)) assert.ok(declared.includes(key), `secretKeys lacks ${key}`);
      await assert.rejects(world.connect({ secret: {} }), /Credentials: /);
      for (const { key } of world.provider.secretKeys.filter(({ required }) => required)) {
        const { [key]: _missing, ...rest } = secret;
        await assert.rejects(world.connect({ secret: rest }), new RegExp(`Credentials: .*${key}`));
      }
    },
  },
  {
    name: "a secret works as an editor saves it",
    async run(world) {
      const entries = Object.entries(world.simulator.secret(simulatedOrigin));
      const saved = entries.map(([key, value]) => [key, `${value.trimEnd()}\n`.replaceAll("\n", "\r\n")]);
      await (await world.connect({ secret: Object.fromEntries(saved) })).list();
    },
  },
];

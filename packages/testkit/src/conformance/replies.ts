import assert from "node:assert/strict";
import type { Exchange, Server } from "@hostwright/core";
import type { Injection } from "../fault-injector.ts";
import { unwrap } from "../rig.ts";
import { always, type Case, creates, isWrite, minute } from "./world.ts";

type Path = readonly string[];

function jsonOf(exchange: Exchange | undefined): unknown {
  const response = exchange?.kind === "answered" ? exchange.response : undefined;
  return response && response.status < 300 && /^[[{]/.test(response.body) ? JSON.parse(response.body) : undefined;
}

/** Every field at any depth, but for the keys of the mark itself. */
function fieldsIn(value: unknown, above: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (key.includes("hostwright")) return [];
    return [...(Array.isArray(value) ? [] : [[...above, key]]), ...fieldsIn(inner, [...above, key])];
  });
}

/** Lets a request take effect, and edits the JSON of its reply. */
function editing(edit: (json: unknown) => unknown): Injection {
  return {
    kind: "custom",
    async send(request, pass) {
      const exchange = await pass(request);
      const json = jsonOf(exchange);
      if (exchange.kind !== "answered" || json === undefined) return exchange;
      return { ...exchange, response: { ...exchange.response, body: JSON.stringify(edit(json)) } };
    },
  };
}

function without(path: Path): Injection {
  return editing((json) => {
    const parent = path.slice(0, -1).reduce((value, key) => Reflect.get(Object(value), key), json);
    Reflect.deleteProperty(Object(parent), path.at(-1) ?? "");
    return json;
  });
}

/** Gives a new field to each object that has an id. */
function extended(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(extended);
  const entries = Object.entries(value).map(([key, inner]) => [key, extended(inner)]);
  const isRecord = ["id", "uuid", "server_number"].some((key) => key in value);
  return Object.fromEntries(isRecord ? [...entries, ["added_next_year", { to: [null] }]] : entries);
}

/** What decides whether a server may be touched. */
function safeguardsOf({ id, name, mark, status, protection, setAside }: Server): object {
  return { id, name, mark, status, protected: Boolean(protection), setAside: Boolean(setAside) };
}

export const replyCases: readonly Case[] = [
  {
    name: "a field that a reply lacks never makes a server absent, unmarked or free to be touched",
    async run(world) {
      const { server } = await world.running();
      const { session, faults } = world.rig;
      world.simulator.putAside?.(server.id, true);
      await world.rig.wait(minute);
      const list = async (): Promise<unknown> => {
        const listing = await session.list();
        return listing.ok ? listing.value.servers.map(safeguardsOf) : listing.fault.class;
      };
      const read = async (): Promise<unknown> => {
        const reading = await session.read(server.id);
        if (!reading.ok) return reading.fault.class;
        return reading.value.kind === "present" ? safeguardsOf(reading.value.server) : reading.value;
      };
      for (const look of [list, read]) {
        const before = faults.count();
        const truth = await look();
        for (const path of faults.requests.slice(before).flatMap(({ exchange }) => fieldsIn(jsonOf(exchange)))) {
          faults.inject(without(path), always);
          const seen = await look();
          faults.clear();
          if (seen !== "Transient") assert.deepEqual(seen, truth, `without ${path.join(".")}: ${JSON.stringify(seen)}`);
        }
      }
    },
  },
  {
    name: "fields that the vendor adds change nothing",
    async run(world) {
      world.rig.faults.inject(editing(extended), always);
      await world.running();
      const listing = unwrap(await world.rig.session.list());
      world.rig.faults.clear();
      assert.deepEqual(listing, unwrap(await world.rig.session.list()));
    },
  },
  {
    name: "a create whose reply cannot be read is OutcomeUnknown",
    applies: creates,
    async run(world) {
      unwrap(await world.rig.session.list());
      world.rig.faults.inject(
        editing(() => ({})),
        { when: isWrite },
      );
      const outcome = await world.rig.create(world.host(1));
      assert.equal(outcome.kind === "failed" && outcome.fault.class, "OutcomeUnknown");
    },
  },
];

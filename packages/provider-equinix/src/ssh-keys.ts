import { type Aliases, type Clock, minute } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { bothWays, fitting, itemsOf, maybe, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Project } from "./project.ts";

const Key = Type.Object({ id: Type.String(), label: maybe(Type.String()) });
type Key = Type.Static<typeof Key>;

const lifeMs = minute;

/** Turns labels into the ids of the project's SSH keys. Creates that run together share one read. */
export class SshKeys {
  readonly #project: Project;
  readonly #clock: Clock;
  #cached: { readonly at: number; readonly keys: Promise<Result<Key[]>> } | undefined;

  constructor(project: Project, clock: Clock) {
    this.#project = project;
    this.#clock = clock;
  }

  async resolve(references: readonly string[] = []): Promise<Result<string[]>> {
    if (references.length === 0) return ok([]);
    const keys = await this.#read();
    if (!keys.ok) return keys;
    const ids = new Set<string>();
    for (const reference of references) {
      const [key, ...others] = keys.value.filter(({ id, label }) => id === reference || label === reference);
      if (!key || others.length > 0) {
        const message = key
          ? `several SSH keys have the label "${reference}"; give an id`
          : `the project has no SSH key "${reference}"`;
        return fail(fault("InvalidSpec", "find SSH key", message));
      }
      ids.add(key.id);
    }
    return ok([...ids]);
  }

  /** A label that several keys share names none of them. */
  async aliases(): Promise<Result<Aliases>> {
    const keys = await this.#read();
    if (!keys.ok) return keys;
    const unique = keys.value.flatMap(({ id, label }) =>
      label && keys.value.filter((key) => key.label === label).length === 1 ? [{ id, name: label }] : [],
    );
    return ok({ sshKeys: bothWays(unique) });
  }

  async #read(): Promise<Result<Key[]>> {
    const now = this.#clock.now();
    if (!this.#cached || now - this.#cached.at >= lifeMs) {
      const keys = this.#project.http.send(
        { operation: "list SSH keys", method: "GET", path: path`/projects/${this.#project.id}/ssh-keys` },
        ({ json }) => itemsOf(json, "ssh_keys", fitting(Key)).map(({ id, label }) => ({ id, label })),
      );
      this.#cached = { at: now, keys };
    }
    const keys = await this.#cached.keys;
    if (!keys.ok) this.#cached = undefined;
    return keys;
  }
}

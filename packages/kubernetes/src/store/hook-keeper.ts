import { type Host, type StoreChange, second } from "@hostwright/core";
import type { OpenOptions } from "../options.ts";
import { toWritten } from "./objects.ts";
import { hookOwnersOf } from "./ownership.ts";
import type { Writer } from "./writer.ts";

interface Task {
  readonly host: Host;
  /** The hooks that have been seen set by hand, and that we do not own yet. */
  readonly keys: readonly string[];
}

const retryMs = 2 * second;

/**
 * Flux takes over whatever kubectl has set, and its next apply removes it. The API server keeps a field that has
 * another owner, so this becomes a second owner of each hook that was set by hand. A patch removes it all the same.
 */
export class HookKeeper {
  readonly #writer: Writer;
  readonly #onProblem: OpenOptions["onProblem"];
  /** By the Host's name. */
  readonly #tasks = new Map<string, Task>();
  readonly #writes = new Map<string, Promise<void>>();
  #closed = false;

  constructor(writer: Writer, onProblem: OpenOptions["onProblem"]) {
    this.#writer = writer;
    this.#onProblem = onProblem;
  }

  hear({ kind, resource: host }: StoreChange): void {
    if (host.kind !== "Host") return;
    const { name, annotations = {} } = host.metadata;
    const { kept, exposed } = hookOwnersOf(host);
    // Between Flux's two writes the hook looks like one from Git, so what was seen before still counts.
    const seen = new Set([...exposed, ...(this.#tasks.get(name)?.keys ?? [])]);
    const keys = [...seen].filter((key) => key in annotations && !kept.includes(key));
    if (kind === "removed" || keys.length === 0) this.#tasks.delete(name);
    else this.#tasks.set(name, { host, keys });
    this.#work(name);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#writes.values());
  }

  #work(name: string): void {
    const task = this.#tasks.get(name);
    if (!task || this.#closed || this.#writes.has(name)) return;
    const keys = [...hookOwnersOf(task.host).kept, ...task.keys];
    const write = this.#writer.coOwnAnnotations(task.host, keys).then((result) => {
      this.#writes.delete(name);
      const written = toWritten(result);
      if (this.#tasks.get(name) !== task) return this.#work(name);
      // After a stale write, the watch brings the newer version.
      if (written.kind !== "failed") return;
      this.#onProblem?.(`cannot keep the hooks of Host ${name} from being cleaned up: ${written.message}`);
      setTimeout(() => this.#work(name), retryMs).unref();
    });
    this.#writes.set(name, write);
  }
}

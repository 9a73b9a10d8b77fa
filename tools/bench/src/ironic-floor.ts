import { setTimeout as sleep } from "node:timers/promises";
import { count, inParallel, seconds } from "./row.ts";

export const image = { url: "http://127.0.0.1:1/image.qcow2", checksum: "5a".repeat(32) };

export function macOf(number: number): string {
  return `52:54:00:00:${number.toString(16).padStart(4, "0").replace(/^../, "$&:")}`;
}

interface Node {
  readonly uuid: string;
  readonly provision_state: string;
  readonly reservation: string | null;
}

/** The least that any tool must do: only the needed calls, eight at a time, with one shared listing. */
export class Floor {
  readonly #origin: string;

  constructor(origin: string) {
    this.#origin = origin;
  }

  provision(size: number): Promise<number> {
    const instance_info = { image_source: image.url, image_checksum: image.checksum };
    return seconds(async () => {
      await inParallel(count(size), 8, async (number) => {
        const { uuid } = await this.#call<Node>("POST", "nodes", {
          name: `floor-${number}`,
          driver: "fake-hardware",
          instance_info,
        });
        await this.#call("POST", "ports", { node_uuid: uuid, address: macOf(number) });
      });
      await this.#drive({ enroll: "manage", manageable: "provide", available: "active" }, (nodes) =>
        nodes.every((node) => node.provision_state === "active"),
      );
    });
  }

  destroy(): Promise<number> {
    return seconds(() => this.#drive({ active: "deleted", available: "remove" }, (nodes) => nodes.length === 0));
  }

  async #drive(verbs: Readonly<Record<string, string>>, done: (nodes: Node[]) => boolean): Promise<void> {
    for (;;) {
      const { nodes } = await this.#call<{ nodes: Node[] }>("GET", "nodes?fields=uuid,provision_state,reservation");
      if (done(nodes)) return;
      const due = nodes.filter((node) => verbs[node.provision_state] && !node.reservation);
      if (due.length === 0) await sleep(50);
      await inParallel(due, 8, ({ uuid, provision_state }) => {
        const target = verbs[provision_state];
        return target === "remove"
          ? this.#call("DELETE", `nodes/${uuid}`)
          : this.#call("PUT", `nodes/${uuid}/states/provision`, { target });
      });
    }
  }

  async #call<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = { "content-type": "application/json", "x-openstack-ironic-api-version": "1.82" };
    const reply = await fetch(`${this.#origin}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
}

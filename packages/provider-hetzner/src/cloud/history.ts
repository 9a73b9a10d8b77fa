import { ok, type Result } from "@hostwright/errors";
import { fieldOf, fitting, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { ActionBodies, ActionBody } from "./action-body.ts";
import { type Client, Id, isNotFound } from "./client.ts";
import type { CloudServer } from "./servers.ts";

const PastAction = Type.Object({
  ...ActionBody.properties,
  resources: Type.Array(Type.Object({ id: Id, type: Type.String() })),
});

const installs = ["create_server", "rebuild_server"];
/** A resize ends by starting the server. */
const starts = ["start_server", "change_server_type"];

/** The server's last install, if that failed and nobody has started the server since. */
async function standingFailure(client: Client, id: string): Promise<Result<ActionBody | undefined>> {
  const query = { sort: "id:desc", per_page: 50 };
  const actions = await client.send(
    { operation: "read actions", method: "GET", path: path`/servers/${id}/actions`, query },
    (json) => fieldOf(json, "actions", ActionBodies),
  );
  if (!actions.ok) return isNotFound(actions.fault) ? ok(undefined) : actions;
  const last = actions.value.find(
    ({ command, status }) => installs.includes(command) || (starts.includes(command) && status === "success"),
  );
  return ok(last?.status === "error" ? last : undefined);
}

/** A failed rebuild leaves no trace on the server itself. One that another manager sent shows only in its actions. */
export class History {
  readonly #client: Client;
  /** The status of each marked server at the last look. */
  #statuses = new Map<string, string>();

  constructor(client: Client) {
    this.#client = client;
  }

  #mayHaveFailed({ id, status }: CloudServer): boolean {
    const before = this.#statuses.get(id);
    return before !== status && (before === undefined || before === "rebuilding" || status === "off");
  }

  /**
   * The failed installs of these servers, by server. It asks only about a server that is new to it, or has stopped.
   * @param isFollowed Whether this session knows of the last request about a server.
   */
  async failedInstalls(
    servers: readonly CloudServer[],
    isFollowed: (id: string) => boolean,
  ): Promise<Result<Map<string, ActionBody>>> {
    const marked = servers.filter(({ mark }) => mark);
    const doubtful = new Set(marked.filter((it) => !isFollowed(it.id) && this.#mayHaveFailed(it)).map(({ id }) => id));
    const failures = doubtful.size > 0 ? await this.#failuresAmong(doubtful) : ok(new Map());
    if (failures.ok) this.#statuses = new Map(marked.map(({ id, status }) => [id, status]));
    return failures;
  }

  async #failuresAmong(doubtful: ReadonlySet<string>): Promise<Result<Map<string, ActionBody>>> {
    const query = { status: "error", sort: "id:asc" };
    const errors = await this.#client.list("servers/actions", fitting(PastAction), query);
    if (!errors.ok) return errors;
    const struck = errors.value
      .filter(({ command }) => installs.includes(command))
      .flatMap(({ resources }) => resources.filter(({ type }) => type === "server").map(({ id }) => String(id)));
    const failures = new Map<string, ActionBody>();
    for (const id of new Set(struck.filter((id) => doubtful.has(id)))) {
      const failure = await standingFailure(this.#client, id);
      if (!failure.ok) return failure;
      if (failure.value) failures.set(id, failure.value);
    }
    return ok(failures);
  }
}

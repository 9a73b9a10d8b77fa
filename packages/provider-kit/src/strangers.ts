import type { Listing, Server, UnreadableServer } from "@hostwright/core";
import { redact } from "./redact.ts";
import { type ItemReader, UnreadableReply } from "./replies.ts";

/** An entry of a listing that plainly has no mark, and is otherwise not as the vendor documents it. */
export class Stranger {
  readonly id: string;
  readonly server: UnreadableServer;

  constructor(server: UnreadableServer) {
    this.id = server.id;
    this.server = server;
  }
}

type Identity = Pick<Server, "id" | "name" | "mark">;

function unmarked(identify: ItemReader<Identity>, value: unknown, place: string): Identity | undefined {
  try {
    const { id, name, mark } = identify(value, place);
    return mark ? undefined : { id, name };
  } catch {
    return undefined;
  }
}

/**
 * Lets a listing pass over another tool's odd server. One that has a mark, or whose id, name or labels cannot be read,
 * still fails the listing, since it could be any host's.
 */
export function orStranger<Item>(read: ItemReader<Item>, identify: ItemReader<Identity>): ItemReader<Item | Stranger> {
  return (value, place) => {
    try {
      return read(value, place);
    } catch (error) {
      if (!(error instanceof UnreadableReply)) throw error;
      const stranger = unmarked(identify, value, place);
      if (!stranger) throw error;
      return new Stranger({ ...stranger, problem: redact(error.message.replace(`${place}.`, ""), []) });
    }
  };
}

/** Parts what could be read from the strangers, which a listing has to pass on. */
export function sortOut<Item>(entries: readonly (Item | Stranger)[]): [Item[], Pick<Listing, "unreadable">] {
  const unreadable = entries.filter((entry) => entry instanceof Stranger).map(({ server }) => server);
  return [
    entries.filter((entry): entry is Item => !(entry instanceof Stranger)),
    unreadable.length > 0 ? { unreadable } : {},
  ];
}

import type { CloudObject, Edit, ExistingObjectTask, Mark, ObjectShape, ObjectTask } from "@hostwright/core";
import type { Result } from "@hostwright/errors";
import type { Context } from "../observe.ts";
import type { Collection, Write } from "./calls.ts";
import { markIn } from "./marks.ts";

/** What a network, a security group and a balancer have in common as their service sends them. */
export interface Raw {
  readonly id: string;
  readonly name: string;
  readonly description?: string | null;
  readonly project_id: string;
}

export interface Described {
  readonly description: string;
}

export type Shape = ObjectShape & { readonly details: Described };
export type Seen<S extends Shape> = CloudObject<S["details"]>;

/** What differs between those three. The tasks that it gets hold an object that has just been read. */
export interface Kind<S extends Shape, R extends Raw> {
  readonly collection: Collection;
  /** The object, if its entry in the listing says all but who uses it. */
  fromListing?(raw: R): Seen<S> | undefined;
  /** Reads the object's parts and users. */
  inspect(context: Context, raw: R): Promise<Result<Seen<S>>>;
  /** The fields of the create, beside name and mark. */
  blueprint(context: Context, task: ObjectTask<S>): Promise<Result<object>>;
  update(context: Context, task: ExistingObjectTask<S>, edits: readonly Edit[]): Promise<Result<Write[]>>;
  teardown(task: ExistingObjectTask<S>): Write[];
  /** Gives the parts to the object's new name. */
  handOver?(object: Seen<S>, to: Mark): Write[];
  /** Removes the parts of an object that is gone. */
  sweep?(context: Context, task: ObjectTask<S>): Promise<Result<Write[]>>;
  describe(object: Seen<S>): { readonly spec: object; readonly block?: S["block"] };
}

export function basics({ id, name, description }: Raw): Pick<CloudObject, "id" | "name" | "mark"> {
  return { id, name, mark: markIn(description) };
}

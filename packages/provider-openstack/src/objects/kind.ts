import type { CloudObject, Edit, ExistingObjectTask, Mark, ObjectShape, ObjectTask } from "@hostwright/core";
import type { Result } from "@hostwright/errors";
import { type ItemReader, maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Named } from "../client.ts";
import type { Context } from "../observe.ts";
import type { Collection, Write } from "./calls.ts";
import { markIn } from "./marks.ts";

/** What a network, a security group and a balancer have in common as their service sends them. */
export const Raw = Type.Object({
  ...Named.properties,
  description: nullable(Type.String()),
  project_id: Type.String(),
  /** Neutron counts the changes to a network's subnets, and Octavia dates those to a balancer's parts. */
  revision_number: maybe(Type.Integer()),
  updated_at: maybe(Type.String()),
  provisioning_status: Type.Optional(Type.String()),
  operating_status: Type.Optional(Type.String()),
});
export type Raw = Type.Static<typeof Raw>;

export interface Described {
  readonly description: string;
}

export type Shape = ObjectShape & { readonly details: Described };
export type Seen<S extends Shape> = CloudObject<S["details"]>;

/** What differs between those three. The tasks that it gets hold an object that has just been read. */
export interface Kind<S extends Shape, R extends Raw> {
  readonly collection: Collection;
  readonly read: ItemReader<R>;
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

import { maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { Id } from "./client.ts";

export const ActionBody = Type.Object({
  id: Id,
  command: Type.String(),
  status: Type.String(),
  error: maybe(Type.Object({ code: Type.String(), message: Type.String() })),
});
export type ActionBody = Type.Static<typeof ActionBody>;

export const ActionBodies = Type.Array(ActionBody);

import { decodeDated, encodeDated, later } from "../host/marks.ts";
import { type Dated, type Removal, removalValues } from "../host/record.ts";
import { type Mark, markFormat } from "../mark.ts";
import { poolLabel } from "../resources.ts";
import type { ObjectContext } from "./context.ts";

/** The mark, if it is this object's and not that of the one that it is adopted from. */
export function ownMark({ found, resource }: ObjectContext): Mark | undefined {
  const mark = found?.object.mark;
  return mark?.host === resource.metadata.name ? mark : undefined;
}

export function markedRemoval(context: ObjectContext): Dated<Removal> | undefined {
  return decodeDated(removalValues, ownMark(context)?.removal);
}

/** The record may be a restored backup, so the mark counts if it is the later of the two. */
export function newestRemoval(context: ObjectContext): Dated<Removal> | undefined {
  return later(context.record.removal, markedRemoval(context));
}

export function wantedMark(context: ObjectContext): Mark {
  const { resource, record, wanted } = context;
  const { fleet, name, adopted } = wanted.subject;
  return {
    format: markFormat,
    fleet,
    host: name,
    pool: resource.kind === "HostPlacementGroup" ? resource.metadata.labels?.[poolLabel] : undefined,
    token: "token" in record.state ? record.state.token : undefined,
    removal: encodeDated(newestRemoval(context)),
    origin: adopted ? "adopted" : undefined,
  };
}

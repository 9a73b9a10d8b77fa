import type { Kind, Resource } from "@hostwright/core";
import type { FoundConfigMap } from "./config-maps.ts";
import type { Path } from "./data.ts";
import { quote } from "./problem.ts";
import type { FoundSecret } from "./secrets/found.ts";
import type { FieldProblem } from "./validation/explain.ts";
import type { Span } from "./yaml/documents.ts";
import type { Place } from "./yaml/positions.ts";

export interface Origin {
  readonly file: string;
  readonly span: Span;
  /** Where the object is in its document, which is not the top for an item of a List. */
  readonly base: Path;
  /** For an object that Kustomize built: where a patch set this field, if one did. */
  readonly patchOf?: (path: Path, onKey?: boolean) => Spot | undefined;
  /** For an object that a ConfigMap's content was put into: the path in the document for a path in the object. */
  readonly asWritten?: (path: Path) => Path;
}

/** An object of the inventory. */
export interface Entry extends Origin {
  /** If it is not `valid`, this is a stand-in with only its name and its references. */
  readonly resource: Resource;
  readonly valid: boolean;
}

export interface Spot {
  readonly file: string;
  readonly place: Place;
}

/** A problem that has no line and column yet. */
export interface Complaint extends Spot {
  readonly message: string;
  /** The other party to a clash. Its position ends the message. */
  readonly other?: Spot;
}

/** All that is kept of a file. */
export interface ParsedFile {
  readonly entries: Entry[];
  readonly complaints: Complaint[];
  /** The kinds of which a broken part of the file may define an object, under a name that cannot be told. */
  readonly obscured: Set<Kind>;
  readonly secrets: FoundSecret[];
  readonly configMaps: FoundConfigMap[];
  /** It holds nothing but white space. */
  blank: boolean;
  /** How many documents belong to other tools. */
  skipped: number;
}

function describePath(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\w-]{1,63}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

export function spotOf({ file, span, base, patchOf }: Origin, path: Path, onKey?: boolean): Spot {
  return patchOf?.(path, onKey) ?? { file, place: { span, path: [...base, ...path], onKey } };
}

export function complaintOf(origin: Origin, { path: inObject, message, onKey }: FieldProblem): Complaint {
  const path = origin.asWritten?.(inObject) ?? inObject;
  return { ...spotOf(origin, path, onKey), message: path.length > 0 ? `${describePath(path)}: ${message}` : message };
}

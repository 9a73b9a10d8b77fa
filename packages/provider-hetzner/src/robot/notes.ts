import { createHash } from "node:crypto";
import { dateOf, digest, type Mark, type Subject } from "@hostwright/core";

/**
 * Keeps a part of a server's mark. Its name cannot, since the cloud controller deletes a Node whose server is renamed,
 * and its disk cannot while it is off. So the note is the name of an entry among the account's SSH keys.
 */
export interface Note {
  readonly name: string;
  readonly fingerprint: string;
}

/** A plain `note` says that a person has set the host aside. A `stamp` tells of the last wipe or install. */
export type NoteKind = "note" | "stamp";

/** The pool is there because the mark on the disk is written late, and keeps the name that the pool had then. */
export type Stamp = Pick<Mark, "token" | "pool" | "formerPool">;

interface Noted {
  readonly host: Subject;
  readonly server: { readonly details: { readonly notes?: readonly Note[] } };
}

const notePattern = /^hostwright-(note|stamp)-(\d+)-([0-9a-z]{8})-(.+)$/;

/** What says nothing of a Host is the whole fleet's, so that it outlives a rename. */
function ownerOf(kind: NoteKind, fleet: string, host: string | undefined): string {
  return digest(fleet, (kind === "note" && host) || "").slice(0, 8);
}

export function noteName(kind: NoteKind, serverId: string, { fleet, name }: Subject, text: string): string {
  return `hostwright-${kind}-${serverId}-${ownerOf(kind, fleet, name)}-${text}`;
}

export function kindOfNote({ name }: Note): string | undefined {
  return notePattern.exec(name)?.[1];
}

/** Undefined for a key that is not a note. */
export function serverOfNote({ name }: Note): string | undefined {
  return notePattern.exec(name)?.[2];
}

function noted(kind: NoteKind, { host: { fleet, name, common }, server }: Noted): string[] {
  const { notes = [] } = server.details;
  return notes.flatMap((note) => {
    const [, itsKind, , owner, text = ""] = notePattern.exec(note.name) ?? [];
    const own = itsKind === kind && [name, common.previousName].some((host) => ownerOf(kind, fleet, host) === owner);
    return own ? [text] : [];
  });
}

/** While one note is replacing another, the later counts. */
export function notedAside(machine: Noted): string | undefined {
  return noted("note", machine).sort((a, b) => dateOf(b) - dateOf(a))[0];
}

export function stampText({ token, pool, formerPool }: Stamp): string {
  return [token, pool, pool && formerPool].filter(Boolean).join("_");
}

export function stampOf(machine: Noted): Stamp {
  const [token, pool, formerPool] = noted("stamp", machine).sort().at(-1)?.split("_") ?? [];
  return { token, ...(pool && { pool, formerPool }) };
}

/** The key is a hash of the note's name, so nobody has its private half, and a repeated upload adds nothing. */
export function noteKey(name: string): Buffer {
  return Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), createHash("sha256").update(name).digest()]);
}

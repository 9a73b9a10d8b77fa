import { createHash } from "node:crypto";
import { dateOf, digest, type Subject } from "@hostwright/core";

/**
 * Says that a person has set a host aside, or stamps a server with the token of its last wipe or install. A server's name
 * cannot, since the cloud controller deletes a Node whose server is renamed, and its disk cannot while it is off. So the
 * note is the name of an entry among the account's SSH keys.
 */
export interface Note {
  readonly name: string;
  readonly fingerprint: string;
}

const notePattern = /^hostwright-note-(\d+)-([0-9a-z]{8})-(.+)$/;
const stampPattern = /^hostwright-stamp-(\d+)-([0-9a-z]+)$/;

function ownerOf(fleet: string, host: string | undefined): string {
  return digest(fleet, host ?? "").slice(0, 8);
}

export function noteName(serverId: string, { fleet, name }: Subject, aside: string): string {
  return `hostwright-note-${serverId}-${ownerOf(fleet, name)}-${aside}`;
}

export function stampName(serverId: string, token: string): string {
  return `hostwright-stamp-${serverId}-${token}`;
}

export function isStamp({ name }: Note): boolean {
  return stampPattern.test(name);
}

/** While one stamp is replacing another, the later counts. */
export function stampOf(notes: readonly Note[] = []): string | undefined {
  return notes
    .flatMap(({ name }) => stampPattern.exec(name)?.[2] ?? [])
    .sort()
    .at(-1);
}

/** Undefined for a key that is not a note. */
export function serverOfNote({ name }: Note): string | undefined {
  return (notePattern.exec(name) ?? stampPattern.exec(name))?.[1];
}

/** The mark's `aside`, as this host's notes give it. While one note is replacing another, the later counts. */
export function notedAside(notes: readonly Note[], { fleet, name, common }: Subject): string | undefined {
  const owners = [name, common.previousName].map((host) => ownerOf(fleet, host));
  const asides = notes.flatMap((note) => {
    const [, , owner = "", aside = ""] = notePattern.exec(note.name) ?? [];
    return owners.includes(owner) ? [aside] : [];
  });
  return asides.sort((a, b) => dateOf(b) - dateOf(a))[0];
}

/** The key is a hash of the note's name, so nobody has its private half, and a repeated upload adds nothing. */
export function noteKey(name: string): Buffer {
  return Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), createHash("sha256").update(name).digest()]);
}

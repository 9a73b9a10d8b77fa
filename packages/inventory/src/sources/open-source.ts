import { createReadStream, statSync } from "node:fs";
import { posix } from "node:path";
import { messageOf } from "@hostwright/errors";
import { type GitOptions, gitSource } from "../git/git-source.ts";
import { isGitLocation, parseRemote } from "../git/remote.ts";
import { quote } from "../problem.ts";
import { folderSource } from "./folder.ts";
import type { Source } from "./source.ts";
import { textSource } from "./text.ts";

export interface SourceOptions extends GitOptions {
  /** A folder, a file, a Git URL, or `-` for standard input. */
  readonly location: string;
  /** The folder or file inside `location` that holds the inventory. */
  readonly path?: string;
}

function subPathOf(written = ""): string {
  const path = posix.normalize(`./${written}/`).slice(0, -1);
  if (path.split("/")[0] === "..") throw new Error(`the path ${quote(written)} leaves the repository`);
  return path === "." ? "" : path;
}

function open(options: SourceOptions): Source {
  const { location } = options;
  const subPath = subPathOf(options.path);
  if (isGitLocation(location)) return gitSource(parseRemote(location), subPath, options);
  if (options.ref !== undefined || options.signatures) {
    throw new Error("a ref or a check of signatures needs a Git URL; for a local repository, use file:///its/path");
  }
  if (location !== "-" && !statSync(location, { throwIfNoEntry: false })?.isFIFO()) {
    return folderSource(location, subPath, options.env);
  }
  if (subPath !== "") throw new Error("a path needs a folder or a Git URL");
  return location === "-" ? textSource(process.stdin) : textSource(createReadStream(location), location);
}

/** Never throws: options that make no sense give a source that is unreadable and says why. */
export function openSource(options: SourceOptions): Source {
  try {
    return open(options);
  } catch (error) {
    // A location that was not understood may hold a password anywhere, so it is not shown.
    return { description: "the source", snapshot: () => Promise.reject(new Error(messageOf(error))) };
  }
}

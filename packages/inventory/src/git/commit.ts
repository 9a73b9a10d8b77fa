import type { Commit } from "@hostwright/core";

/** The arguments of git that print a commit for `readCommit`. */
export function showCommit(name: string): string[] {
  return ["show", "--no-patch", "--no-show-signature", "--format=%H%n%an <%ae>", name, "--"];
}

export function readCommit(output: string): Commit {
  const [revision = "", author] = output.split("\n");
  return { revision, author };
}

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "@hostwright/errors";
import type { Handler } from "../../cli/app.ts";
import { printable } from "../../cli/style.ts";
import { usualName } from "../import/documents.ts";
import { starterFiles } from "./starter.ts";

/** Says whether it made the file. */
async function create(path: string, text: string): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

export const init: Handler<{ provider?: string }, [string]> = async (app, flags, dir) => {
  const providers = await app.providers();
  const provider = providers.get(flags.provider ?? "");
  if (!provider) {
    const cause =
      flags.provider === undefined ? "which provider?" : `there is no provider of type "${flags.provider}".`;
    throw new Error(`${cause} Give --provider one of: ${[...providers.keys()].join(", ")}.`);
  }
  const say = (line: string): unknown => app.terminal.stdout.write(`${printable(line)}\n`);
  const secret = join(dir, ".hostwright", "secrets", usualName(provider));
  try {
    await mkdir(dir, { recursive: true });
    await mkdir(secret, { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries(starterFiles(provider, providers))) {
      const path = join(dir, name);
      say((await create(path, text)) ? `Wrote ${path}` : `Kept ${path}, which exists`);
    }
  } catch (error) {
    throw new Error(`cannot write to ${dir}: ${messageOf(error)}. Choose a folder that you may write to.`);
  }
  const keys = provider.secretKeys.filter(({ required }) => required).map(({ key }) => key);
  say("");
  say(`Next, put the credentials in ${secret}/, a file for each key: ${keys.join(", ")}.`);
  say(
    `Then, in that repository, adopt what runs already: hostwright import . --provider ${usualName(provider)} >> hosts.yaml`,
  );
  return 0;
};

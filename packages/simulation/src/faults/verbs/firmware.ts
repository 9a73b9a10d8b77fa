import type { Host } from "@hostwright/core";
import { firmwareOf } from "../judge/firmware.ts";
import type { Play } from "../play.ts";
import { chosen } from "../repository.ts";
import { edit, which } from "./verb.ts";

const changes = ["an update", "an update", "a setting", "both", "a wrong pair", "a refused image", "none"] as const;

/** Each edit names an image that none has named before, so no machine has a reason to be sent one twice. */
function write({ git }: Play, hosts: readonly Host[], change: (typeof changes)[number]): void {
  const version = `2.${git.newName("").slice(1)}`;
  const files: Partial<Record<typeof change, string>> = {
    "an update": `bmc-${version}`,
    both: `bmc-${version}`,
    "a wrong pair": `wrong-${version}.1`,
    "a refused image": `broken-${version}`,
  };
  const file = files[change];
  const firmware = file && [{ component: "bmc", version, url: `http://127.0.0.1/${file}.bin` }];
  const bios = change === "a setting" || change === "both" ? { AssetTag: version } : undefined;
  for (const host of hosts) git.editInstall(host, {}, { firmware, bios });
}

/** A person who reads that an update has failed corrects it, or takes it back. */
export function mendFirmware(play: Play): void {
  const bad = play.git.hosts.filter(({ spec }) => firmwareOf(spec).some(({ url }) => /wrong|broken/.test(url)));
  write(play, bad, play.diary.length % 2 === 0 ? "an update" : "none");
}

export const firmwareVerbs = {
  firmware: edit({ which, change: changes }, (play, args) => {
    if (play.account.type === "ironic") write(play, chosen(play.git.hosts, args.which), args.change);
  }),
};

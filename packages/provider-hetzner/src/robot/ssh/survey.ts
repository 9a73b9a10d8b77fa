import { decodeMark, type Mark } from "@hostwright/core";
import type { Inventory, JobReport, Pin, RescueSighting, SeenDisk, SystemSighting } from "../shell.ts";
import { jobDir, markFile, prelude, seedDir } from "./bash.ts";
import { hostKeyLine } from "./install.ts";
import { hostKeyFingerprint } from "./key.ts";

/** Prints one fact a line: its name, and its value in base64. */
export const surveyScript = `${prelude}
fact() { printf 'hostwright %s %s\\n' "$1" "$(base64 -w0)"; }

# Logs can repeat user data, so each word of it is struck out before they leave the machine.
without_words_of() {
  awk -v source="$1" '
    BEGIN {
      while ((getline line < source) > 0) {
        if (!lines++ && line ~ /^#/) continue
        n = split(line, words, /[^A-Za-z0-9]+/)
        for (i = 1; i <= n; i++) if (length(words[i]) > 3) secret[words[i]] = 1
      }
    }
    {
      gsub(/\\033\\[[0-9;]*[A-Za-z]/, "")
      while (match($0, /[A-Za-z0-9]+/)) {
        word = substr($0, RSTART, RLENGTH)
        printf "%s%s", substr($0, 1, RSTART - 1), (word in secret ? "***" : word)
        $0 = substr($0, RSTART + RLENGTH)
      }
      print
    }'
}
end_of() { tail -n 12 "$1" | tail -c 20000 | without_words_of "$2" | tail -c 600; }

{
uname -m | fact architecture
nproc | fact cpus
awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo | fact memory
if [ -d /sys/firmware/efi ]; then echo UEFI; else echo BIOS; fi | fact firmware
for nic in /sys/class/net/*; do
  [ -e "$nic/device" ] && echo "$(basename "$nic") $(cat "$nic/address")"
done | fact nics
lsblk --json --bytes --paths --output NAME,TYPE,SIZE,WWN,SERIAL,MODEL,ROTA,RO,TRAN,PARTTYPE,PARTFLAGS | fact lsblk
volume_groups 10 | fact groups
} 2>/dev/null

if in_rescue; then
  if job_running; then
    echo running | fact state
  else
    for disk in $(lsblk --nodeps --noheadings --paths --output NAME); do
      head -c 440 "$disk" | grep -qa GRUB && echo "$disk" | fact loader
      timeout 5 smartctl -H "$disk" >/dev/null
      status=$?
      [ $status -lt 124 ] && [ $((status & 8)) -ne 0 ] && echo "$disk" | fact failing
    done
    if [ -e ${jobDir}/done ]; then echo done; else echo failed; fi | fact state
    { cat ${jobDir}/reason; end_of ${jobDir}/log ${jobDir}/seed/user-data; } | fact log
    grep -a '^${hostKeyLine} ' ${jobDir}/log | fact keys
  fi
  for name in id kind mark; do cat ${jobDir}/$name | fact $name; done
  echo rescue | fact system
else
  cat ${markFile} | fact mark
  if [ -e ${markFile} ] && [ -e ${seedDir}/user-data ]; then
    status=$(cloud-init status --long)
    echo "$status" | fact cloud-init
    { echo "$status" | sed -n '/^detail/,$p' | without_words_of ${seedDir}/user-data | head -c 300
      end_of /var/log/cloud-init-output.log ${seedDir}/user-data; } | fact log
  fi
  echo other | fact system
fi 2>/dev/null
`;

type Facts = ReadonlyMap<string, readonly string[]>;

interface BlockDevice {
  readonly name: string;
  readonly type: string;
  readonly size: number;
  readonly wwn: string | null;
  readonly serial: string | null;
  readonly model: string | null;
  readonly rota: boolean;
  readonly ro: boolean;
  readonly tran: string | null;
  readonly parttype: string | null;
  readonly partflags: string | null;
  readonly children?: readonly BlockDevice[];
}

/** An EFI system partition under GPT and under MBR, and GRUB's BIOS boot partition. */
const bootPartitions = ["c12a7328-f81f-11d2-ba4b-00a0c93ec93b", "0xef", "21686148-6449-6e6f-744e-656564454649"];

function factsOf(output: string): Facts {
  const facts = new Map<string, string[]>();
  for (const [, name = "", value = ""] of output.matchAll(/^hostwright (\S+) (\S*)$/gm)) {
    facts.set(name, [...(facts.get(name) ?? []), Buffer.from(value, "base64").toString().trim()]);
  }
  return facts;
}

function one(facts: Facts, name: string): string {
  return facts.get(name)?.[0] ?? "";
}

function parsed<T>(json: string): T | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function markOf(facts: Facts): Mark | undefined {
  return decodeMark(parsed(one(facts, "mark")) ?? {}, "");
}

function pinIn(facts: Facts): Pin | undefined {
  const { hints, disks } = parsed<{ root?: Record<string, unknown> }>(one(facts, "mark"))?.root ?? {};
  const listed = Array.isArray(disks) && disks.length > 0 && disks.every((id) => typeof id === "string");
  return typeof hints === "string" && listed ? { hints, disks } : undefined;
}

/** Leaves out what is not the server's own storage, such as the drive of a remote console. */
function disksOf(facts: Facts): SeenDisk[] {
  const devices = parsed<{ blockdevices?: BlockDevice[] }>(one(facts, "lsblk"))?.blockdevices ?? [];
  const groups = one(facts, "groups")
    .split("\n")
    .map((line) => line.split(" "));
  return devices
    .flatMap(({ name, type, size, rota, ro, tran, children = [], ...labels }) => {
      const [wwn, serial, model] = [labels.wwn, labels.serial, labels.model].map((text) => text?.trim() || undefined);
      const id = wwn ?? serial;
      if (type !== "disk" || ro || tran === "usb" || !size || !id || !/^\/dev\/\w+$/.test(name)) return [];
      const boots = children.some((part) => bootPartitions.includes(part.parttype ?? "") || part.partflags === "0x80");
      const listed = (fact: string): boolean => facts.get(fact)?.includes(name) ?? false;
      const health = { bootable: boots || listed("loader"), failing: listed("failing") };
      const volumeGroups = [...new Set(groups.flatMap(([disk, group = ""]) => (disk === name ? [group] : [])))];
      return [{ name, id, wwn, serial, model, sizeBytes: size, rotational: rota, volumeGroups, ...health }];
    })
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

function jobOf(facts: Facts): JobReport | undefined {
  const mark = markOf(facts);
  if (!mark) return undefined;
  const state = one(facts, "state");
  const keys = [...one(facts, "keys").matchAll(/^\S+ \S+ (\S+)/gm)];
  return {
    id: one(facts, "id"),
    kind: one(facts, "kind") === "wipe" ? "wipe" : "install",
    mark,
    state: state === "running" || state === "done" ? state : "failed",
    log: one(facts, "log"),
    systemKeys: keys.map(([, blob = ""]) => hostKeyFingerprint(Buffer.from(blob, "base64"))),
  };
}

function inventoryOf(facts: Facts): Inventory {
  const nics = [...one(facts, "nics").matchAll(/^(\S+) (\S+)$/gm)].map(([, name, mac = ""]) => ({ name, mac }));
  const hardware = {
    architecture: one(facts, "architecture"),
    cpus: Number(one(facts, "cpus")) || undefined,
    memoryMiB: Number(one(facts, "memory")) || undefined,
    firmware: one(facts, "firmware") === "UEFI" ? "UEFI" : "BIOS",
    nics,
  } as const;
  return { hardware, disks: disksOf(facts) };
}

/** Goes by the status line. The exit status is 2 for mere warnings, which are no failure. */
function cloudInitOf(facts: Facts): Pick<SystemSighting, "cloudInit" | "log"> {
  if (!facts.has("cloud-init")) return { cloudInit: "done", log: "" };
  const status = /^status: (.+)$/m.exec(one(facts, "cloud-init"))?.[1] ?? "missing";
  if (status === "done") return { cloudInit: "done", log: "" };
  if (["running", "not run", "not started"].includes(status)) return { cloudInit: "running", log: "" };
  return { cloudInit: "failed", log: `cloud-init's status is ${status}. ${one(facts, "log")}` };
}

/** Undefined if the script did not run, as where root's login only prints a notice. */
export function readSurvey(output: string, hostKey: string): RescueSighting | SystemSighting | undefined {
  const facts = factsOf(output);
  if (!facts.has("system")) return undefined;
  const inventory = inventoryOf(facts);
  if (one(facts, "system") === "rescue") return { kind: "rescue", hostKey, ...inventory, job: jobOf(facts) };
  return { kind: "system", hostKey, mark: markOf(facts), root: pinIn(facts), inventory, ...cloudInitOf(facts) };
}

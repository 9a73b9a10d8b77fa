import type { Job, WipeJob } from "../shell.ts";
import { jobDir, lockFile, prelude, quote, writeFile } from "./bash.ts";
import { installScript, markText } from "./install.ts";

const helpers = `
fail() { printf '%s. The log ends: ' "$*" >reason; exit 1; }
# The rescue system assembles the arrays and volumes that it finds, which keeps their disks busy.
release_disks() {
  swapoff --all || true
  vgchange --activate n || true
  mdadm --stop --scan || true
}
remove_signatures() {
  for part in $(lsblk --noheadings --raw --paths --output NAME,TYPE "$1" | awk '$2 == "part" { print $1 }'); do
    wipefs --all --force "$part"
  done
  wipefs --all --force "$1"
}`;

function wipeScript({ method }: WipeJob): string {
  // A hard disk cannot discard, which leaves a quick wipe with the signatures alone.
  const erase = method === "zero" ? 'blkdiscard --force --zeroout "$disk"' : 'blkdiscard --force "$disk" || true';
  return `release_disks
workers=()
for disk in "\${disks[@]}"; do
  { remove_signatures "$disk"; ${erase}; blockdev --rereadpt "$disk" || true; } &
  workers+=($!)
done
unerased=
for index in "\${!workers[@]}"; do wait "\${workers[index]}" || unerased+=" \${ids[index]}"; done
[ -z "$unerased" ] || fail "these disks could not be erased:$unerased"`;
}

function workScript(job: Job): string {
  return `${prelude}
set -euo pipefail
${helpers}
disks=(${job.disks.map(({ name }) => quote(name)).join(" ")})
ids=(${job.disks.map(({ id }) => quote(id)).join(" ")})
for index in "\${!disks[@]}"; do
  found=$(lsblk --nodeps --noheadings --output WWN,SERIAL "\${disks[index]}")
  [[ " $found " == *" \${ids[index]} "* ]] || fail "\${disks[index]} is no longer the disk \${ids[index]}"
done
${job.kind === "wipe" ? wipeScript(job) : installScript(job)}
sync
touch done
`;
}

/**
 * Starts a job if the last one is still the one that the caller saw. The job and all that it starts inherit the
 * lock, so it counts as running for as long as any part of it might write.
 */
export function startScript(job: Job): string {
  const seed = Object.entries(job.kind === "install" ? job.seed : {});
  return `${prelude}
set -e
umask 077
in_rescue || die "this is not the rescue system"
mkdir -p "$(dirname ${lockFile})"
exec 9>>${lockFile}
flock --wait 2 9 || die "another job is running"
[ "$(cat ${jobDir}/id 2>/dev/null)" = ${quote(job.replaces ?? "")} ] || die "another job has run meanwhile"
rm -rf ${jobDir}.new
mkdir -p ${jobDir}.new/seed
cd ${jobDir}.new
cat /proc/sys/kernel/random/uuid >id
echo ${job.kind} >kind
echo 'it broke off. The log ends: ' >reason
${writeFile("mark", markText(job.mark))}
${writeFile("work", workScript(job))}
${seed.map(([name, content]) => writeFile(`seed/${name}`, content)).join("\n")}
rm -rf ${jobDir}
mv ${jobDir}.new ${jobDir}
cd ${jobDir}
setsid --fork bash -c 'bash work; rm -rf image; flock --unlock 9' >>log 2>&1
`;
}

/** The delay lets the connection close first. */
export const rebootScript = `${prelude}
job_running && die "a job is running"
setsid --fork bash -c 'sleep 1; reboot' >/dev/null 2>&1
`;

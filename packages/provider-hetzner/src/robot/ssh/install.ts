import { encodeMark, type Mark } from "@hostwright/core";
import { fileNameOf } from "../image.ts";
import type { InstallJob, Pin } from "../shell.ts";
import { jobDir, markFile, quote, seedDir, writeFile } from "./bash.ts";

export const hostKeyLine = "hostwright-host-key";
const finishedLine = "hostwright-post-install-finished";

/** The file is never rewritten, so it leaves out what a Host can change while its system runs. */
export function markText({ removal: _removal, aside: _aside, ...mark }: Mark, root?: Pin): string {
  return `${JSON.stringify({ ...encodeMark(mark, ""), root })}\n`;
}

/** installimage would download without verifying TLS, and only after it has partitioned the disks. */
function fetchImage({ url, checksum }: InstallJob["image"]): string {
  const hex = checksum?.replace(/^sha\d+:/, "").toLowerCase();
  const curl = "curl --fail --silent --show-error --location --globoff --proto =http,https --retry 3";
  const fetch = url.startsWith("/")
    ? `image=${quote(url)}
[ -f "$image" ] || fail "the rescue system has no file $image"`
    : `mkdir image
image=${jobDir}/image/${quote(fileNameOf(url) || "image")}
${curl} --connect-timeout 30 --speed-limit 1024 --speed-time 120 --output "$image" --url ${quote(url)} ||
  fail "the image could not be downloaded"`;
  if (!hex) return fetch;
  return `${fetch}
sum=$(sha${hex.length * 4}sum <"$image" | cut -d ' ' -f 1)
[ "$sum" = ${quote(hex)} ] || fail "the image's checksum is $sum, which is not the one in the Host"`;
}

function seedCloudInit(seed: InstallJob["seed"]): string {
  if (!seed["meta-data"]) return "";
  const settings = [
    "datasource_list: [NoCloud, None]",
    // The host keys are pinned before the first boot, and root's login is how its result is read.
    "ssh_deletekeys: false",
    "disable_root: false",
    // Unless the user data names a locale, cloud-init would set one that a small image lacks, and fail.
    'locale: "false"',
    ...(seed["network-config"] === undefined ? ["network: {config: disabled}"] : []),
  ];
  return `if ! command -v cloud-init >/dev/null; then
  if command -v apt-get >/dev/null; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -qy cloud-init
  elif command -v dnf >/dev/null; then
    dnf install -y cloud-init
  else
    echo "the image has neither cloud-init, nor apt or dnf to install it; install it in postInstall"
    exit 1
  fi
fi
rm -rf /etc/cloud/cloud-init.disabled /var/lib/cloud
mkdir -p /etc/cloud/cloud.cfg.d ${seedDir}
chmod 700 ${seedDir}
${writeFile("/etc/cloud/cloud.cfg.d/99_hostwright.cfg", `${settings.join("\n")}\n`)}
${Object.entries(seed)
  .map(([name, content]) => writeFile(`${seedDir}/${name}`, content))
  .join("\n")}`;
}

function runUsersScript(script: string | undefined): string {
  if (script === undefined) return "";
  const file = "/root/hostwright-post-install";
  return `${writeFile(file, script)}
chmod 700 ${file}
${file} </dev/null
rm ${file}`;
}

/** Runs inside the new system. It holds the user data, so it removes itself. */
function postInstallScript({ seed, mark, root }: InstallJob, usersScript: string | undefined): string {
  return `#!/bin/bash
set -euo pipefail
rm -f "$0"
${runUsersScript(usersScript)}
${seedCloudInit(seed)}
ssh-keygen -A
echo
for key in /etc/ssh/ssh_host_*_key.pub; do echo "${hostKeyLine} $(cat "$key")"; done
mkdir -p "$(dirname ${markFile})"
${writeFile(markFile, markText(mark, root))}
echo ${finishedLine}
`;
}

type Installimage = Extract<InstallJob["method"], { kind: "installimage" }>;

/** installimage adds its partition to any group whose name holds that of ours, wherever the group lies. */
function guardOtherDisks({ volumeGroups }: Installimage): string {
  if (volumeGroups.length === 0) return "";
  return `# A wipe stops every array, which hides the groups on them from a survey.
mdadm --assemble --scan --readonly || true
groups=$(volume_groups 300) || fail "the volume groups could not be read"
while read -r disk group; do
  [[ " \${disks[*]} " != *" $disk "* ]] || continue
  for ours in ${volumeGroups.map(quote).join(" ")}; do
    [[ $group != *"$ours"* ]] || fail "installimage would take the volume group $group on $disk for $ours; rename $ours"
  done
done <<<"$groups"
# An old group can turn up again inside a new array. It is not removed now, so it must not start and hold the array.
mkdir -p /etc/lvm
echo 'global { event_activation = 0 }' >/etc/lvm/lvmlocal.conf`;
}

function runInstallimage(job: InstallJob, method: Installimage): string {
  const { config, postInstall: usersScript } = method;
  return `${guardOtherDisks(method)}
release_disks
for disk in "\${disks[@]}"; do remove_signatures "$disk"; done
${writeFile("autosetup", config)}
echo "IMAGE $image" >>autosetup
${writeFile("post-install", postInstallScript(job, usersScript))}
chmod 700 post-install
umask 022
# The x skips its countdown.
TERM=xterm timeout --kill-after 1m 1h /root/.oldroot/nfs/install/installimage \\
  -a -c ${jobDir}/autosetup -x ${jobDir}/post-install <<<x || {
  status=$?
  # Its reasons are in its own log alone.
  grep -aiE 'error|failed' /root/debug.txt | tail -n 4 || true
  fail "installimage ended with status $status"
}
# It announces success even when the post-install script has failed.
grep -qa '^${finishedLine}' log || fail "the post-install script failed"
# Under a BIOS it does the same when GRUB could not be installed.
[ -d /sys/firmware/efi ] || head -c 440 "\${disks[0]}" | grep -qa GRUB || {
  grep -aE 'grub2?-install' /root/debug.txt | tail -n 2 || true
  fail "installimage put no boot loader on \${ids[0]}"
}`;
}

const unpackers = new Map([
  ["gz", "gzip -dc"],
  ["bz2", "bzip2 -dc"],
  ["xz", "xz -dc"],
  ["zst", "zstd -dc"],
]);

const placeSeed = {
  nocloud: `sgdisk --new=0:-16M:0 --change-name=0:CIDATA "$disk"
find_partition CIDATA
mkfs.vfat -n CIDATA "$partition"
mount "$partition" mnt
cp seed/* mnt/`,
  ignition: `find_partition OEM
mount "$partition" mnt
cp seed/user-data mnt/config.ign`,
};

function writeRaw({ image, seed }: InstallJob, place: keyof typeof placeSeed): string {
  const unpack = unpackers.get(fileNameOf(image.url).split(".").at(-1) ?? "") ?? "cat";
  return `disk=\${disks[0]}
find_partition() {
  blockdev --rereadpt "$disk" || true
  udevadm settle
  partition=$(lsblk --noheadings --raw --paths --output NAME,PARTLABEL "$disk" | awk -v label="$1" '$2 == label { print $1 }')
  [ -n "$partition" ] || fail "the image has no partition named $1"
}
release_disks
remove_signatures "$disk"
${unpack} <"$image" | dd of="$disk" bs=4M iflag=fullblock conv=fsync,notrunc status=none || fail "the image could not be written"
${seed["meta-data"] ? `sgdisk --move-second-header "$disk"\nmkdir mnt\ntrap 'umount mnt || true' EXIT\n${placeSeed[place]}\numount mnt\ntrap - EXIT` : ""}`;
}

export function installScript(job: InstallJob): string {
  const { method } = job;
  const write = method.kind === "installimage" ? runInstallimage(job, method) : writeRaw(job, method.kind);
  return `${fetchImage(job.image)}\n${write}`;
}

/** One word, whatever the text holds. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command that writes a file. Unlike a here-document, base64 cannot be ended by its content. */
export function writeFile(path: string, content: string): string {
  return `printf %s '${Buffer.from(content).toString("base64")}' | base64 -d >${quote(path)}`;
}

/** In the rescue system, and so in memory: it lasts for one boot. */
export const jobDir = "/root/.hostwright/job";
export const lockFile = "/root/.hostwright/lock";

/** In the installed system. */
export const markFile = "/etc/hostwright/mark.json";
export const seedDir = "/var/lib/cloud/seed/nocloud";

export const prelude = `
export LC_ALL=C LVM_SUPPRESS_FD_WARNINGS=1 PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"
die() { printf '%s\\n' "$*"; exit 1; }
# installimage gives the rescue system the new system's host name.
in_rescue() { [ -d /root/.oldroot ] && { [ "$(hostname)" = rescue ] || [ -e ${lockFile} ]; }; }
# Prints a line for each disk of each volume group, also where an array lies between the two. It gets $1 seconds.
volume_groups() {
  timeout "$1" pvs --readonly --noheadings --options pv_name,vg_name | while read -r device group; do
    [ -z "$group" ] || lsblk --inverse --noheadings --raw --paths --output NAME,TYPE "$device" |
      awk -v group="$group" '$2 == "disk" { print $1, group }'
  done
}
job_running() { [ -e ${lockFile} ] && ! flock --nonblock --shared ${lockFile} true; }
`;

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
export LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"
die() { printf '%s\\n' "$*"; exit 1; }
in_rescue() { [ "$(hostname)" = rescue ] && [ -d /root/.oldroot ]; }
job_running() { [ -e ${lockFile} ] && ! flock --nonblock --shared ${lockFile} true; }
`;

/** A cloud whose servers tell their `size` and `tag`. An image has a name and an id, and `disk` is 20 by default. */
export const cloud = {
  kind: "cloud",
  type: "cloud",
  title: "Cloud",
  example: { image: "debian", location: "north", size: "small" },
  fields: { image: "rebuild", location: "replace", disk: "replace", size: "reboot", tag: "inPlace" },
  bootDataEffect: "replace",
  referenceFields: ["image"],
  consistentListing: false,
  usualMs: { create: 30_000, delete: 10_000, power: 10_000 },
  canonical: ({ disk, ...rest }) => (disk === 20 ? rest : { ...rest, disk }),
  placements: ({ size, location }) => [`${size} in ${location}`],
  diff: ({ host, server }) =>
    ["size", "tag"]
      .filter((field) => host.spec[field] !== server.details[field])
      .map((field) => ({ field, from: server.details[field], to: host.spec[field], effect: cloud.fields[field] })),
};

function hasReached({ goal, server, mark }) {
  const { content, unreachable, inspected } = server.details;
  return {
    verify: !unreachable,
    inspect: inspected,
    adopt: content === "installed" && server.mark?.token === mark.token,
    install: content === "installed",
    wipe: content === "clean",
    release: !server.mark,
    abandon: !server.mark,
  }[goal];
}

/**
 * Physical machines that reach each goal in one step, which is named after the goal. A server's `details` say what is
 * on its disks, and may dictate the provider's next `move` or a `misfit` that it knows of beforehand.
 */
export const metal = {
  kind: "physical",
  type: "metal",
  title: "Metal",
  example: { image: "debian", mac: "02:00:00:00:00:01" },
  fields: { image: "replace", mac: "identity" },
  bootDataEffect: "replace",
  consistentListing: true,
  enrols: true,
  secretsOf: () => ["bmc"],
  diff: () => [],
  assess: ({ server }) => ({ content: server.details.content }),
  preflight: ({ server }) => server.details.misfit,
  nextMove(pursuit) {
    const { goal, server } = pursuit;
    if (hasReached(pursuit)) return { kind: "done" };
    const destructive = ["inspect", "install", "wipe"].includes(goal);
    return { kind: "step", step: goal, summary: goal, destructive, ...server.details.move };
  },
};

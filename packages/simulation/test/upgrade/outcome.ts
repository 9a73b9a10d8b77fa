const minute = 60_000;
const disruptive = ["create", "delete", "install", "wipe", "reset", "power"];

async function settle(world, account, deedsBefore) {
  // Long enough for a repair to begin, which no manager counts as work until then.
  await world.commit();
  await world.until(() => false, world.store.get("HostPool", "workers")?.spec.repair ? 12 * minute : minute);
  const progress = await world.sync(account.provider.kind === "physical" ? 90 * minute : 30 * minute);
  const servers = account.simulator.servers();
  const deeds = account.simulator.deeds.slice(deedsBefore);
  const objects = world.store.snapshot().entries.map(({ resource }) => resource);
  return {
    progress,
    deeds: Object.fromEntries(disruptive.map((kind) => [kind, deeds.filter((deed) => deed.kind === kind).length])),
    holds: objects.flatMap(({ status }) => status?.hold?.reason ?? []).sort(),
    phases: world
      .hosts()
      .map(({ status }) => `${status?.phase} ${status?.pool ?? "named"}`)
      .sort(),
    systems: servers
      .filter(({ disks }) => disks === "system")
      .map(({ image, powered, mark }) => `${image} ${powered ? "on" : "off"} ${mark ? "marked" : "unmarked"}`)
      .sort(),
    nodes: world.cluster
      .nodes()
      .map(({ cordonedByUs }) => (cordonedByUs ? "cordoned" : "open"))
      .sort(),
  };
}

/**
 * Starts a manager on what another has left. Tells what it has done once it rests, and again once people have let
 * everything go ahead. The recorder runs this on the released code, and the test on today's.
 * @param hooks The name of a Node's hooks among its facts.
 */
export async function outcomeOf(world, account, hooks = "hooks") {
  await world.pass(minute);
  account.simulator.servers();
  const deedsBefore = account.simulator.deeds.length;
  const alone = await settle(world, account, deedsBefore);
  let helped = alone;
  for (let round = 0; round < 4 && helped.progress !== "converged"; round++) {
    for (const { name } of world.cluster.nodes()) {
      world.cluster.unblock(name);
      world.cluster.editNode(name, { [hooks]: {} });
    }
    for (const { metadata, status } of world.hosts()) {
      if (status?.hold) await world.request("Host", metadata.name, "approve", status.hold.id);
    }
    const before = helped;
    helped = await settle(world, account, deedsBefore);
    if (JSON.stringify(before) === JSON.stringify(helped)) break;
  }
  return { alone, helped };
}

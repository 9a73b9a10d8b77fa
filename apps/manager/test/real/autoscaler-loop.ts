import { decodeNode } from "../../../../packages/autoscaler/test/client.ts";

const taint = { key: "ToBeDeletedByClusterAutoscaler", value: "1", effect: "NoSchedule" };
const creating = 2;

/**
 * One round of cluster-autoscaler, with its calls in its order. It makes room for pods of one CPU each, gives up
 * instances that failed, and taints and removes the Nodes that `isUnneeded` picks, ten at a time.
 */
export async function autoscalerRound({ call }, lab, { pods, isUnneeded = (_node) => false }) {
  await call("Refresh");
  const [{ id, minSize, maxSize }] = (await call("NodeGroups")).nodeGroups;
  const members = [];
  for (const { metadata, spec } of (await lab.call("GET", "/api/v1/nodes")).items) {
    const node = {
      ...metadata,
      providerID: spec.providerID,
      tainted: spec.taints?.some(({ key }) => key === taint.key),
    };
    if ((await call("NodeGroupForNode", { node })).nodeGroup.id === id) members.push(node);
  }
  const template = decodeNode((await call("NodeGroupTemplateNodeInfo", { id })).nodeBytes);
  const { targetSize } = await call("NodeGroupTargetSize", { id });
  const { instances } = await call("NodeGroupNodes", { id });
  await call("NodeGroupGetOptions", { id, defaults: { MaxNodeProvisionDuration: { seconds: 900 } } });

  const failed = instances.filter(({ status }) => status.instanceState === creating && status.errorInfo?.errorCode);
  const needed = Math.min(maxSize, Math.ceil(pods / Number(template.status.allocatable.cpu.string)));
  if (failed.length > 0) {
    await call("NodeGroupDeleteNodes", { id, nodes: failed.map((it) => ({ name: it.id, providerID: it.id })) });
  } else if (needed > targetSize) {
    await call("NodeGroupIncreaseSize", { id, delta: needed - targetSize });
  } else {
    const spare = Math.min(10, targetSize - Math.max(minSize, needed));
    const remove = async (node) => {
      await lab.call("PATCH", `/api/v1/nodes/${node.name}`, { spec: { taints: [taint] } });
      await call("NodeGroupDeleteNodes", { id, nodes: [node] });
    };
    await Promise.all(
      members
        .filter((node) => !node.tainted && isUnneeded(node))
        .slice(0, spare)
        .map(remove),
    );
  }
  return { targetSize, instances, members, failed };
}
